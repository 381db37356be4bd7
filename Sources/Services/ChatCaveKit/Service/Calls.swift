import FerryPlatform
import Synchronization

extension ChatCaveService {
    /// Identifies a call that was made with a callback, for ``ChatCaveService/cancel(_:)``.
    public struct CallID: Hashable, Sendable {
        fileprivate let value = UUID()

        /// Makes a unique identifier, for use in a mock of the service.
        public init() {}
    }

    /// Receives a call's result. It runs exactly once, on an arbitrary thread.
    public typealias Completion<Value> = @Sendable (Result<Value, any Error>) -> Void

    /// Cancels a call. Its completion then receives `CancellationError`, unless the result was already known.
    ///
    /// The server may still have carried out the request. Cancelling a finished call does nothing.
    public func cancel(_ id: CallID) { calls.cancel(id) }

    /// Starts a call that signing out cancels, even if its task has yet to run by then.
    func start<Value: Sendable>(
        _ completion: @escaping Completion<Value>, _ work: @escaping @Sendable () async throws -> Value
    ) -> CallID {
        calls.start(completion) { [scope = channel.scope] in try await scope.run(work) }
    }
}

/// The calls with callbacks that have not yet ended.
final class Calls: Sendable {
    private let tasks = Mutex<[ChatCaveService.CallID: Task<Void, Never>]>([:])

    func start<Value: Sendable>(
        _ completion: @escaping ChatCaveService.Completion<Value>, _ work: @escaping @Sendable () async throws -> Value
    ) -> ChatCaveService.CallID {
        let id = ChatCaveService.CallID()
        // Under the lock, so that the task cannot remove its entry before there is one.
        tasks.withLock { entries in
            entries[id] = Task { @concurrent in
                let outcome: Result<Value, any Error>
                do { outcome = .success(try await work()) } catch { outcome = .failure(error) }
                self.tasks.withLock { $0[id] = nil }
                completion(outcome)
            }
        }
        return id
    }

    func cancel(_ id: ChatCaveService.CallID) { tasks.withLock { $0[id] }?.cancel() }
}
