import FerryCore
import FerrySockets
import Glibc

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

    fileprivate init(number: Int, id: FerryService.ID, host: String, port: UInt16, listener: FerrySocketListener?) {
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

extension FerryBonjour {
    /// Offers a service, and returns when it has won a name, which takes about a second.
    ///
    /// With no `port` it listens on a free one; see ``FerryPublication/listener``. Throws `invalidService`,
    /// `noMulticastInterface` or `serviceNameTaken`.
    public static func publish(
        _ name: String, type: FerryServiceType, port: UInt16? = nil, txt: FerryTXTRecord = FerryTXTRecord(),
        options: FerryPublication.Options = FerryPublication.Options()
    ) async throws -> FerryPublication {
        guard try DNSName(domain: options.domain) == .local else {
            throw FerryError(.invalidService, "Cannot publish in \(options.domain.quoted), only in \"local\"")
        }
        let wanted: FerryService.ID = try FerryService.ID(name: name, type: type)
        let typeName: DNSName = wanted.fullName.parent
        let subtypes: [DNSName?] =
            try options.subtypes.map { typeName.prepending(try $0.label(as: "subtype"), "_sub") } + [
                type.browsingName.appending(.local)
            ]
        let host: String = try options.hostName.map(hostLabel) ?? defaultHostLabel
        guard port != nil || type.isTCP else {
            throw FerryError.invalid("service type", type.description, "only a _tcp service can be listened for")
        }
        try Task.checkCancellation()
        let listener: FerrySocketListener? = port == nil ? try await .listen(on: nil) : nil
        let service: Claim.Service = Claim.Service(
            type: typeName, subtypes: Array(Set(subtypes.compactMap { $0 }).subtracting([typeName])), host: host,
            port: port ?? listener?.localAddress?.port ?? 0, text: txt.wire, allowsRenaming: options.allowsRenaming)

        let number: Int = try await DiscoveryEngine.shared.publish(service, named: wanted.name)
        do {
            guard let won = try await DiscoveryEngine.shared.name(of: number, after: nil),
                let id = FerryService.ID(won.name)
            else { throw FerryError(.serviceNameTaken, "Another service of this type is named \(name.quoted)") }
            return FerryPublication(
                number: number, id: id, host: won.host.description, port: service.port, listener: listener)
        } catch {
            await DiscoveryEngine.shared.withdraw(number)
            throw error
        }
    }

    private static func isHostByte(_ byte: UInt8) -> Bool { byte.isLetter || byte.isDigit || byte == UInt8(ascii: "-") }

    private static func hostLabel(_ text: String) throws -> String {
        guard let name = DNSName(text), name.parent.wire.isEmpty || name.parent == .local,
            name.firstLabel.allSatisfy(isHostByte)
        else { throw FerryError.invalid("host name", text, "it must be 1 to 63 ASCII letters, digits and hyphens") }
        return String(decoding: name.firstLabel, as: UTF8.self).lowercased()
    }

    private static var defaultHostLabel: String {
        var name: [CChar] = Array(repeating: 0, count: 256)
        gethostname(&name, name.count - 1)
        let stem: String = String(
            decoding: String(nulTerminated: name).utf8.prefix(while: isHostByte).prefix(50), as: UTF8.self)
        return stem.isEmpty ? "ferry" : stem.lowercased() + "-ferry"
    }
}
