import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The calls that a channel makes on a `URLSessionWebSocketTask`. Tests replace them, as Linux cannot run such a task.
struct WebSocketCalls: Sendable {
    typealias Message = URLSessionWebSocketTask.Message
    typealias Completion = @Sendable ((any Error)?) -> Void

    var receive: @Sendable (@escaping @Sendable (Result<Message, any Error>) -> Void) -> Void
    var send: @Sendable (Message, @escaping Completion) -> Void
    var ping: @Sendable (@escaping Completion) -> Void
    var close: @Sendable (_ code: Int, _ reason: Data) -> Void
    var cancel: @Sendable () -> Void
    /// What the WebSocket was closed with, once that is known.
    var closure: @Sendable () -> (code: Int, reason: Data)?
}

extension WebSocketCalls {
    init(_ task: URLSessionWebSocketTask) {
        self.init(
            receive: { task.receive(completionHandler: $0) },
            send: { task.send($0, completionHandler: $1) },
            ping: { task.sendPing(pongReceiveHandler: $0) },
            close: { task.cancel(with: .init(rawValue: $0) ?? .normalClosure, reason: $1) },
            cancel: { task.cancel() },
            closure: { task.closeCode == .invalid ? nil : (task.closeCode.rawValue, task.closeReason ?? Data()) })
    }
}
