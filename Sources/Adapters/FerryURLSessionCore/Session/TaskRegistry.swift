import Ferry
import Foundation
import Synchronization

/// Holds a session's unfinished tasks. Retains its delegate until the session is invalidated and they have ended.
package final class TaskRegistry: Sendable {

    private enum Phase { case valid, invalidating, invalid }

    private struct State {
        var delegate: (any URLSessionDelegate)?
        var nextIdentifier: Int
        /// Includes tasks that have not been resumed, because code that holds its task weakly relies on that.
        var entries: [Int: URLSessionTask] = [:]
        var phase: Phase = .valid
        var failure: (any Error)?
    }

    private let state: Mutex<State>

    init(delegate: (any URLSessionDelegate)?, firstIdentifier: Int) {
        state = Mutex(State(delegate: delegate, nextIdentifier: firstIdentifier))
    }

    var delegate: (any URLSessionDelegate)? { state.withLock { $0.delegate } }

    /// The oldest first.
    var tasks: [URLSessionTask] { state.withLock { $0.entries }.sorted { $0.key < $1.key }.map(\.value) }

    func makeIdentifier() -> Int {
        state.withLock { state in
            defer { state.nextIdentifier += 1 }
            return state.nextIdentifier
        }
    }

    /// Returns false if the session takes no more tasks.
    ///
    /// - Parameter isContinuation: Whether the task continues work that began while the session was valid.
    func add(_ task: URLSessionTask, isContinuation: Bool) -> Bool {
        let identifier: Int = task.identifier
        return state.withLock { state in
            guard state.phase == .valid || (isContinuation && state.phase == .invalidating) else { return false }
            state.entries[identifier] = task
            return true
        }
    }

    /// Returns whether the session has now become invalid.
    func remove(_ identifier: Int) -> Bool {
        state.withLock { state in
            state.entries[identifier] = nil
            return Self.settle(&state)
        }
    }

    /// Returns whether the session has now become invalid.
    func close() -> Bool {
        state.withLock { state in
            if state.phase == .valid { state.phase = .invalidating }
            return Self.settle(&state)
        }
    }

    /// Why the session has invalidated itself.
    var failure: (any Error)? { state.withLock { $0.failure } }

    func noteFailure(_ error: any Error) { state.withLock { $0.failure = error } }

    func releaseDelegate() { _ = state.withLock { $0.delegate.take() } }

    private static func settle(_ state: inout State) -> Bool {
        guard state.phase == .invalidating, state.entries.isEmpty else { return false }
        state.phase = .invalid
        return true
    }
}
