import Ferry
import FerryDiscovery

extension Flag {
    static let multicastDNS: Flag = Flag("mdns", isOnByDefault: true, help: "Find NAME.local by multicast DNS too")
}

/// Lets every command that loads URLs reach hosts in `local`.
struct BonjourOptions: LoadOptions {
    static let flags: FlagGroup = FlagGroup("Bonjour", [.multicastDNS])

    private let isOn: Bool

    init(_ arguments: Arguments) { isOn = arguments[.multicastDNS] }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        guard isOn else { return }
        configuration.resolver = FerryBonjourResolver()
        for case (let scheme, let transport as any ConnectingTransport) in configuration.schemes {
            configuration.schemes[scheme] = SelfResolvingTransport(base: transport)
        }
    }
}

/// Leaves a scheme such as FTP to find its own hosts. It would refuse a resolver, which the user did not ask for.
private struct SelfResolvingTransport: ConnectingTransport {
    let base: any ConnectingTransport

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> { try await base.send(request) }

    func configured(by settings: ConnectionSettings) throws(FerryError) -> any FerryTransport {
        var rest: ConnectionSettings = settings
        rest.changedNames.removeAll { $0 == "resolver" }
        return try base.configured(by: rest)
    }
}
