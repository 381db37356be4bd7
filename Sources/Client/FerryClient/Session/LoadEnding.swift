import FerryCore
import Synchronization

/// Ends a load that outlives the call that started it, exactly once: on request, or when the load is interrupted.
///
/// It is separate from the object that the caller holds, because the load retains its watchers.
package final class LoadEnding: Interruptible {
    package let load: LoadControl
    private let scope: Mutex<LoadScope?>

    init(watching scope: LoadScope) throws {
        load = scope.entry.load
        self.scope = Mutex(scope)
        do {
            try load.watch(self)
        } catch {
            end(error: error)
            throw error
        }
    }

    package func end(error: (any Error)?) { scope.withLock { $0.take() }?.end(error: error) }
    package func interrupt(with error: any Error) { end(error: error) }
}

extension FerrySession {
    /// Starts a long-lived load, such as a WebSocket. Only the request's own total timeout applies, not the session's.
    package func beginOpenEndedLoad(_ request: FerryRequest) async throws -> LoadEnding {
        let entry: LoadRegistry.Entry = try register(request, phase: .running)
        return try LoadEnding(watching: try await LoadScope(starting: entry, defaultTimeout: nil, on: platform))
    }
}
