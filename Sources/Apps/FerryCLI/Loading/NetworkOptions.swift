import Ferry

extension Flag {
    static let waitOnline = Flag("wait-online", help: "Wait for connectivity, up to --max-time")
    static let noMetered = Flag("no-metered", help: "Refuse a metered network")
    static let noCellular = Flag("no-cellular", help: "Refuse a cellular network")
}

/// Which networks may be used, and whether to wait for one.
struct NetworkOptions: LoadOptions {
    static let flags = FlagGroup("Network", [.waitOnline, .noMetered, .noCellular])

    private let policy: FerryNetworkPolicy

    init(_ arguments: Arguments) {
        policy = FerryNetworkPolicy(
            waitsForConnectivity: arguments[.waitOnline], allowsMetered: !arguments[.noMetered],
            allowsCellular: !arguments[.noCellular])
    }

    func configure(_ configuration: inout FerrySession.Configuration) { configuration.networkPolicy = policy }
}
