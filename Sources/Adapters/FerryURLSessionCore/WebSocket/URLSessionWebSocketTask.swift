import Ferry
import Foundation
import Synchronization

/// A WebSocket task. Calls made before the connection opens wait until it does.
open class URLSessionWebSocketTask: URLSessionTask, @unchecked Sendable {
    /// A whole message.
    public enum Message: Sendable {
        /// Bytes.
        case data(Data)
        /// Text.
        case string(String)
    }

    typealias Receiver = @Sendable (Result<Message, any Error>) -> Void

    /// What is to be written, in the order of the calls.
    enum Command {
        case send(Message, @Sendable ((any Error)?) -> Void)
        case ping(@Sendable ((any Error)?) -> Void)
        case close(CloseCode, reason: Data?)
    }

    struct Calls {
        var commands = Queue<Command>()
        var receivers = Queue<Receiver>()
        /// The one message that has come and has no receiver yet.
        var unread: Message?
        var observers = Observers()
        var isOver: Bool = false
        var closeCode: CloseCode = .invalid
        var closeReason: Data?
        var maximumMessageSize: Int = 1 << 20
    }

    let calls = Mutex(Calls())

    /// The maximum size of a received message, 1 MiB by default. Set it before the task is resumed.
    open var maximumMessageSize: Int {
        get { calls.withLock { $0.maximumMessageSize } }
        set { calls.withLock { $0.maximumMessageSize = newValue } }
    }

    /// The code that either side has closed with.
    open var closeCode: CloseCode { calls.withLock { $0.closeCode } }

    /// The reason that either side has closed with.
    open var closeReason: Data? { calls.withLock { $0.closeReason } }

    /// Sends a message.
    open func send(_ message: Message, completionHandler: @escaping @Sendable ((any Error)?) -> Void) {
        add { $0.commands.append(.send(message, onQueue(completionHandler))) }
    }

    /// Sends a message, and returns when it has been handed to the operating system.
    open func send(_ message: Message) async throws {
        try await withCheckedThrowingContinuation { (done: CheckedContinuation<Void, any Error>) in
            add { $0.commands.append(.send(message) { done.resume(with: $0.map { .failure($0) } ?? .success(())) }) }
        }
    }

    /// Gives the next message, or the error that has ended the socket.
    open func receive(completionHandler: @escaping @Sendable (Result<Message, any Error>) -> Void) {
        add { $0.receivers.append(onQueue(completionHandler)) }
    }

    /// The next message. Cancelling the Swift task ends the wait, and loses no message.
    open func receive() async throws -> Message {
        while true {
            let (message, isOver, change): (Message?, Bool, Promise<Void>) = calls.withLock {
                ($0.unread.take(), $0.isOver, $0.observers.add())
            }
            if let message {
                add { _ in }
                return message
            }
            guard !isOver else { throw endError }
            do { try await change.value() } catch { throw URLError.from(error) }
        }
    }

    /// Sends a ping, and calls the handler when the pong arrives.
    open func sendPing(pongReceiveHandler: @escaping @Sendable ((any Error)?) -> Void) {
        add { $0.commands.append(.ping(onQueue(pongReceiveHandler))) }
    }

    /// Sends a ping, and returns when it is answered.
    open func sendPing() async throws {
        try await withCheckedThrowingContinuation { (done: CheckedContinuation<Void, any Error>) in
            add { $0.commands.append(.ping { done.resume(with: $0.map { .failure($0) } ?? .success(())) }) }
        }
    }

    /// Closes after the messages that are being sent. A socket that has not opened is cancelled.
    open func cancel(with closeCode: CloseCode, reason: Data?) {
        guard closeCode != .invalid, state == .running, response != nil else { return cancel() }
        add { calls in
            guard calls.closeCode == .invalid else { return }
            calls.closeCode = closeCode
            calls.closeReason = reason
            calls.commands.append(.close(closeCode, reason: reason))
        }
    }

    /// Fails every pending call, and any later one.
    func failPendingCalls() { add { $0.isOver = true } }

    /// Applies a change, and completes the pending calls that now have a result.
    func add(_ change: (inout Calls) -> Void) {
        var answers: [@Sendable () -> Void] = []
        let observers: Observers = calls.withLock { calls in
            change(&calls)
            if let message = calls.unread, let receiver = calls.receivers.popFirst() {
                calls.unread = nil
                answers.append { receiver(.success(message)) }
            }
            while calls.isOver, let receiver = calls.receivers.popFirst() {
                answers.append { receiver(.failure(self.endError)) }
            }
            while calls.isOver, let command = calls.commands.popFirst() {
                switch command {
                case .send(_, let handler), .ping(let handler): answers.append { handler(self.endError) }
                case .close: break
                }
            }
            return calls.observers.take()
        }
        for answer in answers { answer() }
        observers.notify()
    }

    private var endError: any Error { error ?? URLError.from(FerryError(.webSocketClosed, "The WebSocket is closed")) }

    private func onQueue<Value: Sendable>(_ handler: @escaping @Sendable (Value) -> Void) -> @Sendable (Value) -> Void {
        { value in self.enqueue { handler(value) } }
    }
}
