import FerryCore
import FerrySockets

/// A service that this process offers. It is withdrawn when this is released.
///
/// ```swift
/// let publication = try await FerryBonjour.publish("Kitchen", type: FerryServiceType("_chat._tcp"), port: nil)
/// if let listener = publication.listener { for try await stream in listener { await serve(stream) } }
/// ```
public final class FerryPublication: Sendable {
    /// What is seldom needed to publish.
    public struct Options: Sendable {
        /// More subtypes to be found under, such as "_printer".
        public var subtypes: [String] = []

        /// Only `local` can be published in.
        public var domain: String = "local"

        /// The host to publish this machine as, such as "kitchen" for `kitchen.local`.
        ///
        /// By default it is the machine's name and "-ferry", which leaves the name itself to the system's responder.
        public var hostName: String?

        /// Whether a name that is taken becomes "Name (2)". If not, the publication fails or ends.
        public var allowsRenaming: Bool = true

        /// Makes the default options.
        public init() {}
    }

    /// The name that it first won. See ``names`` for later ones.
    public let id: FerryService.ID

    /// The host that it was first published on, such as "kitchen.local".
    public let host: String

    /// The port that was published.
    public let port: UInt16

    /// What accepts the connections, if no port was given. It closes when the service is withdrawn.
    public let listener: FerrySocketListener?

    private let number: Int

    init(number: Int, id: FerryService.ID, host: String, port: UInt16, listener: FerrySocketListener?) {
        (self.number, self.id, self.host, self.port, self.listener) = (number, id, host, port, listener)
    }

    deinit { EventLoop.shared.enqueue { [number] in DiscoveryEngine.shared.withdraw(number) } }

    /// Its name now and after each later conflict. It ends when the service does, or the task is cancelled.
    public var names: some AsyncSequence<FerryService.ID, Never> & Sendable {
        Changes<FerryService.ID> { [self] last in
            (try? await DiscoveryEngine.shared.name(of: number, after: last?.fullName)).flatMap { .init($0.name) }
        }
    }

    /// Replaces the TXT record. Changes that come faster than the network allows are announced as the latest of them.
    public func update(txt: FerryTXTRecord) async { await DiscoveryEngine.shared.update(number, text: txt.wire) }

    /// Says goodbye, and returns when that has been sent. Call it before the process ends.
    public func withdraw() async {
        await DiscoveryEngine.shared.withdraw(number)
        listener?.close()
    }
}
