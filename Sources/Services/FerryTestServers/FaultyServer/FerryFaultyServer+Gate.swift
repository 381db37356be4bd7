import FerryCore
import Synchronization

extension FerryFaultyServer {
    /// Holds scripts at ``Script/wait(for:)`` until the test opens it, so that a test needs no sleep.
    public final class Gate: Sendable {
        /// Nil once open.
        private let waiters = Mutex<[Promise<Void>]?>([])

        /// Makes a closed gate.
        public init() {}

        /// Releases the scripts that are waiting. The gate then stays open.
        public func open() {
            for waiter in waiters.withLock({ $0.take() }) ?? [] { waiter.settle(.success(())) }
        }

        func opening() -> Promise<Void> {
            let waiter = Promise<Void>()
            if waiters.withLock({ $0?.append(waiter) }) == nil { waiter.settle(.success(())) }
            return waiter
        }
    }
}
