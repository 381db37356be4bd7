/// Tasks that wait for state under a lock to change. Take them under the lock, and notify them after it.
package struct Observers: Sendable {
    private var promises: [Promise<Void>] = []

    package init() {}

    /// The next change, to be awaited outside the lock.
    package mutating func add() -> Promise<Void> {
        // Cancelled waiters would otherwise pile up while nothing changes.
        if promises.count == promises.capacity { promises.removeAll(where: \.isSettled) }
        let promise = Promise<Void>()
        promises.append(promise)
        return promise
    }

    @inline(__always)
    package mutating func take() -> Observers {
        defer { promises = [] }
        return self
    }

    @inline(__always)
    package func notify() {
        for promise in promises { promise.settle(.success(())) }
    }
}
