extension FerryResourceLoader {
    /// One caller's handle on a shared load. Cancelling or releasing the last ticket for a URL stops the load.
    public final class Ticket: Sendable {
        private let loader: FerryResourceLoader
        private let resource: Resource
        private let answer: Answer<Resource.Value>

        init(loader: FerryResourceLoader, resource: Resource, answer: Answer<Resource.Value>) {
            self.loader = loader
            self.resource = resource
            self.answer = answer
        }

        deinit { leave() }

        /// The value, if it was cached or has finished loading.
        public var heldValue: Resource.Value? { try? answer.result?.get() }

        /// Waits for the value, through any retries. Cancelling the task ends only the wait.
        ///
        /// - Throws: The load's final error, or `CancellationError` once the ticket is cancelled.
        public func value() async throws -> Resource.Value {
            defer { withExtendedLifetime(self) {} }
            return try await answer.value()
        }

        /// Changes this ticket's priority. A load has the highest priority of its tickets.
        public func setPriority(_ priority: FerryResourcePriority) {
            guard answer.result == nil else { return }
            loader.update { $0.board.setPriority(priority, of: answer, wanting: resource) }
        }

        /// Withdraws from the load and releases the value.
        ///
        /// A ``value()`` that is waiting on the same actor throws even if the value has just arrived, so a reused row
        /// never shows the previous row's image.
        public func cancel() {
            leave()
            answer.settle(.failure(CancellationError()), overrides: true)
        }

        private func leave() {
            guard answer.result == nil else { return }
            loader.update { $0.board.leave(answer, wanting: resource) }
        }
    }
}
