import FerryCore
import Synchronization

/// Ends a load that outlives the call that began it: once, when it is told to or the load is interrupted.
///
/// It stands apart from what the caller holds, as the load keeps its watchers from being dropped.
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
    /// Starts a load that has no natural end, and so takes no total timeout but its request's own.
    package func beginOpenEndedLoad(_ request: FerryRequest) async throws -> LoadEnding {
        let entry: LoadRegistry.Entry = try register(request, phase: .running)
        return try LoadEnding(watching: try await LoadScope(starting: entry, defaultTimeout: nil, on: platform))
    }
}
