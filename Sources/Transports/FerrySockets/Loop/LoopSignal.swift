import FerryCore

/// Lets tasks on the loop wait for something to change. A waiter checks its condition again when it wakes.
@LoopActor
package struct LoopSignal {
    private var waiters: [Promise<Void>] = []

    package nonisolated init() {}

    package mutating func notify() {
        guard !waiters.isEmpty else { return }
        for waiter in waiters { waiter.settle(.success(())) }
        waiters.removeAll(keepingCapacity: true)
    }

    /// The next `notify()`, to be awaited.
    package mutating func next() -> Promise<Void> {
        let waiter = Promise<Void>()
        waiters.removeAll(where: \.isSettled)
        waiters.append(waiter)
        return waiter
    }
}

extension Promise where Value == Void {
    /// Waits until the promise is kept or `deadline` comes, whichever is first.
    @LoopActor
    package func value(until deadline: Uptime) async throws {
        guard deadline != .never else { return try await value() }
        let timer: LoopTimer = LoopTimer { self.settle(.success(())) }
        timer.schedule(at: deadline)
        defer { timer.cancel() }
        try await value()
    }
}
