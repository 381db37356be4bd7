import Synchronization

/// A session's connection settings, as passed to one of its transports.
package final class ConnectionContext: Sendable {
    /// The context of the transport being called, so that a new request made by a wrapper inherits it.
    @TaskLocal package static var current: ConnectionContext?

    package let settings: FerryConnectionSettings
    private let isRead = Atomic<Bool>(false)

    package init(_ settings: FerryConnectionSettings) { self.settings = settings }

    /// Whether the transport has looked at the settings. One that has not cannot have honoured them.
    package var hasBeenRead: Bool { isRead.load(ordering: .relaxed) }

    func read() -> FerryConnectionSettings {
        isRead.store(true, ordering: .relaxed)
        return settings
    }
}
