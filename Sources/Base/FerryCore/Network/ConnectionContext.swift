import Synchronization

/// A session's connection settings as one of its transports gets them.
package final class ConnectionContext: Sendable {
    /// That of the transport which is being called, for a request that a wrapper has made anew.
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
