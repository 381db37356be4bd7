import FerryPlatform
import Synchronization

/// The time from one sign-out to the next. Nothing that began in it goes on after it, as nobody or as the next account.
final class LoginScope: Sendable {
    /// How to cancel each piece of work. Nil once the scope has ended.
    private let work: Mutex<[UUID: @Sendable () -> Void]?> = Mutex([:])

    /// - Throws: `CancellationError` if the scope has ended.
    func check() throws {
        if work.withLock({ $0 == nil }) { throw CancellationError() }
    }

    /// Runs `body`, and cancels it if the caller is cancelled or the scope ends.
    func run<Value: Sendable>(_ body: @escaping @Sendable () async throws -> Value) async throws -> Value {
        try Task.checkCancellation()
        let id: UUID = UUID()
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
