import Ferry
import FerryDiscovery

extension Flag {
    static let multicastDNS = Flag("mdns", isOnByDefault: true, help: "Find NAME.local by multicast DNS too")
}

/// Lets every command that loads URLs reach hosts in `local`.
struct BonjourOptions: LoadOptions {
    static let flags = FlagGroup("Bonjour", [.multicastDNS])

    private let isOn: Bool

    init(_ arguments: Arguments) { isOn = arguments[.multicastDNS] }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        if isOn { configuration.resolver = FerryBonjourResolver() }
    }
}
