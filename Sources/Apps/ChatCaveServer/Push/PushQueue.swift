import FerryCore
import FerrySockets
import Synchronization

/// Sends the pushes for messages, several at a time. The queue is only in memory, since the history keeps every
/// message.
final class PushQueue: Sendable {
    private struct State {
        var waiting = Queue<MessageRecord>()
        var senderCount: Int = 0
        var drained: Promise<Void>?
    }

    private static let maximumSenders: Int = 16
    private static let maximumWaiting: Int = 10_000

    private let log: ServerLog
    private let push: @Sendable (MessageRecord) async throws -> Void
    private let state = Mutex(State())

    init(log: ServerLog, push: @escaping @Sendable (MessageRecord) async throws -> Void) {
        self.log = log
        self.push = push
    }

    func add(_ message: MessageRecord) {
        state.withLock { state in
            guard state.waiting.count < Self.maximumWaiting else { return report(message, "too many are waiting") }
            state.waiting.append(message)
            guard state.senderCount < Self.maximumSenders else { return }
            state.senderCount += 1
            Task {
                while let message = next() {
                    do { try await push(message) } catch { report(message, "\(error)") }
                }
            }
        }
    }

    /// Waits for the pushes under way, until `deadline` at the latest.
    func finish(by deadline: Uptime) async {
        let drained: Promise<Void>? = state.withLock { state in
            if state.senderCount > 0 { state.drained = Promise() }
            return state.drained
        }
        try? await drained?.value(until: deadline)
    }

    /// Returns the next message, or nil, in which case the calling sender is counted as finished.
    private func next() -> MessageRecord? {
        state.withLock { state in
            if let message = state.waiting.popFirst() { return message }
            state.senderCount -= 1
            if state.senderCount == 0 { state.drained?.settle(.success(())) }
            return nil
        }
    }

    private func report(_ message: MessageRecord, _ reason: String) {
        log.note("Message \(message.id) of room \(message.room) is not pushed: \(reason)")
    }
}
