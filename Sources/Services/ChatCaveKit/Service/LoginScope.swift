import FerryPlatform
import Synchronization

/// The period between two sign-outs.
///
/// Signing out cancels all the work that started in the scope, so that none of it continues unauthenticated or under
/// the next account.
final class LoginScope: Sendable {
    /// How to cancel each piece of work. Nil once the scope has ended.
    private let work = Mutex<[UUID: @Sendable () -> Void]?>([:])

    /// - Throws: `CancellationError` if the scope has ended.
    func check() throws {
        if work.withLock({ $0 == nil }) { throw CancellationError() }
    }

    /// Runs `body`, and cancels it if the caller is cancelled or the scope ends.
    func run<Value: Sendable>(_ body: @escaping @Sendable () async throws -> Value) async throws -> Value {
        try Task.checkCancellation()
        let id = UUID()
        let task: Task<Value, any Error> = try work.withLock { work in
            guard work != nil else { throw CancellationError() }
            let task: Task<Value, any Error> = Task { @concurrent in try await body() }
            work?[id] = { task.cancel() }
            return task
        }
        defer { work.withLock { $0?[id] = nil } }
        return try await withTaskCancellationHandler {
            try await task.value
        } onCancel: {
            task.cancel()
        }
    }

    func end() {
        for cancel in (work.withLock { $0.take() } ?? [:]).values { cancel() }
    }
}
