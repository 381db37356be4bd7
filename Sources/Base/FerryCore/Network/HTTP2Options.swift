/// What a service such as APNs asks of its clients' HTTP/2 connections.
package struct HTTP2Options: Sendable {
    /// Whether HPACK may index `:path`.
    package var indexesPath: Bool = true

    /// How long an unused connection may be silent before a PING tests it.
    package var pingInterval: Duration?

    /// Whether a connection counts as made only once the server has accepted it.
    ///
    /// No request is then written before the server's SETTINGS, so one that meets a rejected client certificate is known
    /// not to have arrived. And a connection that ends before it has taken a request fails all that wait for it, which
    /// would otherwise each open a connection of their own.
    package var waitsForSettings: Bool = false

    package init() {}
}

/// What a server's GOAWAY said, among the attachments of the errors that it caused.
package struct GoAwayNotice: Sendable {
    package let debugData: [UInt8]

    package init(debugData: [UInt8]) { self.debugData = debugData }
}
