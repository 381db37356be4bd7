import FerryCore
import FerrySockets

/// A service that this process offers. It is withdrawn when this is released.
///
/// ```swift
/// let publication = try await FerryBonjour.publish("Kitchen", type: FerryServiceType("_chat._tcp"), port: nil)
/// if let listener = publication.listener { for try await stream in listener { await serve(stream) } }
/// ```
public final class FerryPublication: Sendable {
    /// Less common settings for publishing.
    public struct Options: Sendable {
        /// Additional subtypes to publish the service under, such as "_printer".
        public var subtypes: [String] = []

        /// The domain to publish in. Only `local` is supported.
        public var domain: String = "local"

        /// The host name to publish, such as "kitchen" for `kitchen.local`.
        ///
        /// The default is the machine's name followed by "-ferry", to avoid a conflict with the system's own responder.
        public var hostName: String?

        /// Whether a name that is taken becomes "Name (2)". If not, the publication fails or ends.
        public var allowsRenaming: Bool = true

        /// Makes the default options.
        public init() {}
    }

    /// The name that it was first published under. See ``names`` for renames.
    public let id: FerryService.ID

    /// The host that it was first published on, such as "kitchen.local".
    public let host: String

    /// The port that was published.
    public let port: UInt16

    /// The listener for incoming connections, if no port was given. It closes when the service is withdrawn.
    public let listener: FerrySocketListener?

    private let number: Int

    init(number: Int, id: FerryService.ID, host: String, port: UInt16, listener: FerrySocketListener?) {
        self.number = number
        self.id = id
        self.host = host
        self.port = port
        self.listener = listener
    }

    deinit { EventLoop.shared.enqueue { [number] in DiscoveryEngine.shared.withdraw(number) } }

    /// The current name, and each new name after a conflict. It ends when the service is withdrawn or the task is
    /// cancelled.
    public var names: some AsyncSequence<FerryService.ID, Never> & Sendable {
        Changes<FerryService.ID> { [self] last in
            (try? await DiscoveryEngine.shared.name(of: number, after: last?.fullName)).flatMap { .init($0.name) }
        }
    }

    /// Replaces the TXT record. Changes are announced at most ten times a minute, and the latest one wins.
    public func update(txt: FerryTXTRecord) async { await DiscoveryEngine.shared.update(number, text: txt.wire) }

    /// Withdraws the service, and returns when the goodbye packet has been sent. Call it before the process exits.
    public func withdraw() async {
        await DiscoveryEngine.shared.withdraw(number)
        listener?.close()
    }
}
