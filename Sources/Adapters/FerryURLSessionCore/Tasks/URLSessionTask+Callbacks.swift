import Ferry
import Foundation
import Synchronization

extension URLSessionTask {
    /// The task's own delegate, or else the session's.
    package var taskDelegate: (any URLSessionTaskDelegate)? {
        fields.withLock { $0.delegate } ?? session?.delegate as? any URLSessionTaskDelegate
    }

    /// The delegate that receives the response and its body. The session's delegate does not if the task has a handler.
    package func contentDelegate<Delegate>(as type: Delegate.Type) -> Delegate? {
        fields.withLock { $0.delegate } as? Delegate ?? sessionContentDelegate(as: type)
    }

    /// The delegate to forward an unimplemented method to: the session's, if `delegate` is the task's own.
    func taskDelegate(after delegate: AnyObject) -> (any URLSessionTaskDelegate)? {
        isOwn(delegate) ? session?.delegate as? any URLSessionTaskDelegate : nil
    }

    func contentDelegate<Delegate>(after delegate: AnyObject, as type: Delegate.Type) -> Delegate? {
        isOwn(delegate) ? sessionContentDelegate(as: type) : nil
    }

    private func isOwn(_ delegate: AnyObject) -> Bool {
        fields.withLock { $0.delegate } === delegate && session?.delegate !== delegate
    }

    private func sessionContentDelegate<Delegate>(as type: Delegate.Type) -> Delegate? {
        fields.withLock { $0.plan?.completion == nil } ? session?.delegate as? Delegate : nil
    }

    /// Runs a callback on the delegate queue, after the task's earlier ones.
    func enqueue(_ callback: @escaping @Sendable () -> Void) {
        if let queue = session?.delegateQueue { callbacks.add(on: queue, callback) } else { callback() }
    }

    /// Returns when the callback has run, even if the task is cancelled.
    func onDelegateQueue(_ callback: @escaping @Sendable () -> Void) async {
        await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
            enqueue {
                callback()
                done.resume()
            }
        }
    }

    /// Calls a delegate and waits for it to return, so that a slow delegate applies backpressure instead of filling a
    /// queue.
    package func tell(_ call: @escaping @Sendable () -> Void) async throws {
        try await ask { (reply: @Sendable (()) -> Void) in
            call()
            reply(())
        }
    }

    /// Calls a delegate, unless the task has been cancelled by then, and waits for its answer.
    package func ask<Answer: Sendable>(
        _ call: @escaping @Sendable (_ reply: @escaping @Sendable (Answer) -> Void) -> Void
    ) async throws -> Answer {
        let answer = Promise<Answer>()
        let control: LoadControl? = fields.withLock { $0.control }
        try control?.watch(answer)
        defer { control?.unwatch(answer) }
        enqueue { [self] in
            guard fields.withLock({ $0.state != .canceling }), !answer.isSettled else {
                return answer.interrupt(with: CancellationError())
            }
            call { answer.settle(.success($0)) }
        }
        return try await answer.value()
    }
}
