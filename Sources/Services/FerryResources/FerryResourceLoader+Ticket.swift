extension FerryResourceLoader {
    /// One asker's share in a load. Cancelling or dropping the last ticket for a URL stops its load.
    public final class Ticket: Sendable {
        private let loader: FerryResourceLoader
        private let resource: Resource
        private let answer: Answer<Resource.Value>

        init(loader: FerryResourceLoader, resource: Resource, answer: Answer<Resource.Value>) {
            (self.loader, self.resource, self.answer) = (loader, resource, answer)
        }

        deinit { leave() }

        /// The value, if it was held when the ticket was made or has come since.
        public var heldValue: Resource.Value? { try? answer.result?.get() }

        /// Waits for the value, through any retries. Cancelling the task ends only the wait.
        ///
        /// - Throws: The failure that is not tried again, or `CancellationError` once the ticket is cancelled.
        public func value() async throws -> Resource.Value {
            defer { withExtendedLifetime(self) {} }
            return try await answer.value()
        }

        /// Changes how soon this asker needs the value. A load is visible while any of its askers is.
        public func setPriority(_ priority: FerryResourcePriority) {
            guard answer.result == nil else { return }
            loader.update { $0.board.setPriority(priority, of: answer, wanting: resource) }
        }

        /// Leaves the load, and lets go of the value.
        ///
        /// A ``value()`` that is waiting on the same actor throws even if the value has just come, so a row that is
        /// reused never shows its last owner's image.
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
