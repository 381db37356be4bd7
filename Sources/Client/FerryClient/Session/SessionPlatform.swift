import FerryCore

/// What a session needs of the platform that it runs on. The `Ferry` module supplies it.
package protocol SessionPlatform: Sendable {
    /// The transport for a session that has none of its own, and how to close its connections.
    func makeTransport(for settings: FerryConnectionSettings) throws(FerryError) -> DefaultTransport
    func makeAlarm(_ handler: @escaping @Sendable () -> Void) throws(FerryError) -> any Alarm
}

package struct DefaultTransport: Sendable {
    package let transport: any FerryTransport
    let shutDown: @Sendable () -> Void
    let retireConnections: @Sendable () -> Void

    package init(
        _ transport: any FerryTransport, shutDown: @escaping @Sendable () -> Void = {},
        retireConnections: @escaping @Sendable () -> Void = {}
    ) {
        self.transport = transport
        self.shutDown = shutDown
        self.retireConnections = retireConnections
    }
}

/// A timer that any thread may set.
package protocol Alarm: AnyObject, Sendable {
    /// Schedules the handler to run once at `deadline`, replacing any earlier schedule.
    func schedule(at deadline: Uptime)
    /// Stops the timer permanently and releases the handler.
    func cancel()
}
