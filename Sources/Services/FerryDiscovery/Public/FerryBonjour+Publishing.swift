import FerryCore
import FerrySockets
import Glibc

extension FerryBonjour {
    /// Publishes a service. It returns after probing for name conflicts, which takes about a second.
    ///
    /// With no `port`, it listens on a free one; see ``FerryPublication/listener``. Concurrent calls share their probe
    /// packets. Throws `invalidService`, `noMulticastInterface` or `serviceNameTaken`.
    public static func publish(
        _ name: String, type: FerryServiceType, port: UInt16? = nil, txt: FerryTXTRecord = FerryTXTRecord(),
        options: FerryPublication.Options = FerryPublication.Options()
    ) async throws -> FerryPublication {
        guard try DNSName(domain: options.domain) == .local else {
            throw FerryError(.invalidService, "Cannot publish in \(options.domain.quoted), only in \"local\"")
        }
        try type.checkNamingRules()
        let wanted = try FerryService.ID(name: name.publishableLabel(as: "service name"), type: type)
        let typeName: DNSName = wanted.fullName.parent
        let subtypes: [DNSName?] =
            try options.subtypes.map { typeName.prepending(try $0.publishableLabel(as: "subtype"), "_sub") } + [
                type.browsingName.appending(.local)
            ]
        let host: String = try options.hostName.map(hostLabel) ?? defaultHostLabel
        guard port != nil || type.isTCP else {
            throw FerryError.invalid("service type", type.description, "it must be _tcp unless you give a port")
        }
        try Task.checkCancellation()
        let listener: FerrySocketListener? = port == nil ? try await .listen(on: nil) : nil
        let service = Claim.Service(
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
        let stem = String(
            decoding: String(nulTerminated: name).utf8.prefix(while: isHostByte).prefix(50), as: UTF8.self)
        return stem.isEmpty ? "ferry" : stem.lowercased() + "-ferry"
    }
}
