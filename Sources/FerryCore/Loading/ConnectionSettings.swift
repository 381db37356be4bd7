/// A session's settings for connections, as a transport that knows only FerryCore sees them.
package struct ConnectionSettings: Sendable {
    package var tls: FerryTLSConfiguration = FerryTLSConfiguration()
    package var maximumConnectionsPerHost: Int = 6
    package var idleConnectionLifetime: Duration = .seconds(30)
    /// The names of all the engine's settings that differ from their defaults, so that unknown ones can be refused.
    package var changedNames: [String] = []

    package init() {}
}

/// The transport of a scheme that makes connections of its own.
package protocol ConnectingTransport: FerryTransport {
    /// The transport to use for a session. Throws `unsupportedSetting` for what it cannot honour.
    func configured(by settings: ConnectionSettings) throws(FerryError) -> any FerryTransport
}
