import Synchronization

/// Runs a user's hook once for all the loads that need its result at the same time.
package final class SingleFlight<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    private struct Call {
        let mark: CallMark
        let task: Task<Void, Never>
        var waiters: [ObjectIdentifier: Promise<Value>] = [:]
    }

    private let calls = Mutex<[Key: Call]>([:])
    private let cancelsUnwanted: Bool

    /// - Parameter cancelsUnwanted: Whether a call is cancelled when its last waiter leaves.
    package init(cancelsUnwanted: Bool) { self.cancelsUnwanted = cancelsUnwanted }

    /// Whether the current task is inside one of these calls, in which case waiting for it would deadlock.
    package var isCallerInside: Bool {
        CallMark.enclosing.contains { $0.owner == ObjectIdentifier(self) && !$0.hasEnded.load(ordering: .relaxed) }
    }

    /// The result of the call that is running for `key`, or else of `work`.
    package func result(
        for key: Key, load: LoadControl?, _ work: @escaping @Sendable () async throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        let waiter = Promise<Value>()
        try load?.watch(waiter)
        defer { load?.unwatch(waiter) }
        calls.withLock { $0[key, default: start(key, work)].waiters[ObjectIdentifier(waiter)] = waiter }
        defer { leave(key, waiter) }
        return try await waiter.value()
    }

    private func start(_ key: Key, _ work: @escaping @Sendable () async throws -> Value) -> Call {
        let mark = CallMark(owner: ObjectIdentifier(self))
        let task: Task<Void, Never> = Task {
            let result: Result<Value, any Error>
            do {
                result = .success(try await CallMark.$enclosing.withValue(CallMark.enclosing + [mark], operation: work))
            } catch {
                result = .failure(error)
            }
            mark.hasEnded.store(true, ordering: .relaxed)
            let call: Call? = calls.withLock { $0[key]?.mark === mark ? $0.removeValue(forKey: key) : nil }
            for (_, waiter) in call?.waiters ?? [:] { waiter.settle(result) }
        }
        return Call(mark: mark, task: task)
    }

    private func leave(_ key: Key, _ waiter: Promise<Value>) {
        let unwanted: Call? = calls.withLock { calls in
            calls[key]?.waiters[ObjectIdentifier(waiter)] = nil
            return cancelsUnwanted && calls[key]?.waiters.isEmpty == true ? calls.removeValue(forKey: key) : nil
        }
        unwanted?.task.cancel()
    }
}

private final class CallMark: Sendable {
    @TaskLocal static var enclosing: [CallMark] = []

    let owner: ObjectIdentifier
    let hasEnded = Atomic<Bool>(false)

    init(owner: ObjectIdentifier) { self.owner = owner }
}
