import Ferry
import Synchronization

/// Tracks the latest password change, so that requests that overlap with it use the new password.
///
/// The server ends the account's streams before it responds to the change, and the feeds then reconnect. With the old
/// password they would be rejected, and would use up the attempts that the server allows before it locks out the name.
final class PasswordChange: Sendable {
    private struct Change {
        let task: Task<FerryCredential, any Error>
        var isRunning: Bool = true
    }

    private let latest = Mutex<Change?>(nil)

    /// Runs `change`, which returns the new credential.
    func run(_ change: @escaping @Sendable () async throws -> FerryCredential) async throws {
        let task: Task<FerryCredential, any Error> = latest.withLock { latest in
            let task = Task { @concurrent in try await change() }
            latest = Change(task: task)
            return task
        }
        defer { latest.withLock { if $0?.task == task { $0?.isRunning = false } } }
        _ = try await withTaskCancellationHandler {
            try await task.value
        } onCancel: {
            task.cancel()
        }
    }

    /// Holds a new request back while a change is in progress.
    func waitUntilDone() async throws {
        guard let change = latest.withLock({ $0 }), change.isRunning else { return }
        // Waiting for a stream can be cancelled, unlike waiting for another task.
        let done = AsyncStream<Void> { continuation in
            Task {
                _ = await change.task.result
                continuation.finish()
            }
        }
        for await _ in done {}
        try Task.checkCancellation()
    }

    /// The new credential, for a request that was already in flight. Nil if the new credential is the rejected one.
    func credential(replacing refused: FerryCredential?) async -> FerryCredential? {
        guard let task = latest.withLock({ $0?.task }), let credential = try? await task.value else { return nil }
        guard credential == refused else { return credential }
        latest.withLock { if $0?.task == task { $0 = nil } }
        return nil
    }

    func forget() { latest.withLock { $0 = nil } }
}
