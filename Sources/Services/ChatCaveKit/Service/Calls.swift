import FerryPlatform
import Synchronization

extension ChatCaveService {
    /// Names a call that was made with a callback, for ``ChatCaveService/cancel(_:)``.
    public struct CallID: Hashable, Sendable {
        fileprivate let value: UUID = UUID()

        /// Makes an identifier that equals no other, as a stand-in for the service needs to.
        public init() {}
    }

    /// Takes a call's outcome. It runs exactly once, on no particular thread.
    public typealias Completion<Value> = @Sendable (Result<Value, any Error>) -> Void

    /// Ends a call, whose completion then gets `CancellationError` unless its outcome was already known.
    ///
    /// The server may have acted on it all the same. Cancelling a call that has ended does nothing.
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
    private let tasks: Mutex<[ChatCaveService.CallID: Task<Void, Never>]> = Mutex([:])

    func start<Value: Sendable>(
        _ completion: @escaping ChatCaveService.Completion<Value>, _ work: @escaping @Sendable () async throws -> Value
    ) -> ChatCaveService.CallID {
        let id: ChatCaveService.CallID = ChatCaveService.CallID()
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
