/// A transport's record of one request and response. Some of it is filled in after the response is returned.
package protocol ExchangeRecord: AnyObject, Sendable {
    var trailers: FerryHeaders { get }
    var timeline: ExchangeTimeline { get }
}

/// When each step of an exchange happened, and on which connection.
package struct ExchangeTimeline: Sendable {
    package var started: Uptime
    package var assigned: Uptime?
    package var requestSent: Uptime?
    package var responseStarted: Uptime?
    package var ended: Uptime?
    package var connection: ConnectionRecord?
    package var isConnectionReused: Bool = false

    package init(started: Uptime) { self.started = started }
}

/// How a connection was established. It is a class because every exchange on the connection shares it.
package final class ConnectionRecord: Sendable {
    /// The peer: an address and port, or a Unix socket's path.
    package let remoteAddress: String
    /// This end, in the same form; nil if the system does not tell.
    package let localAddress: String?
    package let isProxy: Bool
    package let started: Uptime
    package let resolved: Uptime
    package let connected: Uptime
    package let secured: Uptime?
    package let tlsVersion: String?
    package let isTLSResumed: Bool

    package init(
        remoteAddress: String, localAddress: String? = nil, isProxy: Bool = false, started: Uptime, resolved: Uptime,
        connected: Uptime,
        secured: Uptime?,
        tlsVersion: String?, isTLSResumed: Bool
    ) {
        self.remoteAddress = remoteAddress
        self.localAddress = localAddress
        self.isProxy = isProxy
        self.started = started
        self.resolved = resolved
        self.connected = connected
        self.secured = secured
        self.tlsVersion = tlsVersion
        self.isTLSResumed = isTLSResumed
    }
}
