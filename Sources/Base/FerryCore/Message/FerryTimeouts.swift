/// The timeouts of a request. Each is independent and has millisecond resolution.
///
/// On a session, nil means no limit. On a request, nil inherits the session's limit, and ``never`` removes it.
///
/// A timeout does not interrupt your code in a `stream` closure; the next read that needs the network throws it. When a
/// stopped process continues, data that arrived in the meantime is read before any timeout fires.
public struct FerryTimeouts: Hashable, Sendable {
    /// The limit for looking up the host, connecting and the TLS handshake. Fails with `connectTimedOut`.
    ///
    /// Waiting for a busy connection to become free does not count.
    public var connect: Duration?

    /// The longest wait for the server to send or accept a byte. Fails with `idleTimedOut`.
    ///
    /// Waiting for your reader, your upload's source or an earlier HTTP/2 response does not count. It also limits the
    /// wait for a free connection, measured from when the queue last moved.
    public var idle: Duration?

    /// The limit from the start to the body's last byte, including redirects. Fails with `totalTimedOut`.
    ///
    /// For a `FerryTask`, it starts when the task is first resumed.
    public var total: Duration?

    /// The limit on the whole wait for a connection, however its queue moves. URLSession's timeout covers that wait.
    package var connectionWait: Duration?

    /// A limit that is never reached.
    public static var never: Duration { .seconds(Int64.max) }

    /// Makes a set of limits.
    public init(connect: Duration? = nil, idle: Duration? = nil, total: Duration? = nil) {
        self.connect = connect
        self.idle = idle
        self.total = total
    }

    package func filled(from defaults: FerryTimeouts) -> FerryTimeouts {
        var filled = FerryTimeouts(
            connect: connect ?? defaults.connect, idle: idle ?? defaults.idle, total: total ?? defaults.total)
        filled.connectionWait = connectionWait ?? defaults.connectionWait
        return filled
    }
}
