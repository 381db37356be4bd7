import Foundation

/// Receives a WebSocket's open and close events. Every method is optional.
public protocol URLSessionWebSocketDelegate: URLSessionTaskDelegate {
    /// The server has accepted the handshake.
    func urlSession(
        _ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol subprotocol: String?)

    /// The server's close frame has arrived.
    func urlSession(
        _ session: URLSession, webSocketTask: URLSessionWebSocketTask,
        didCloseWith closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?)
}

extension URLSessionWebSocketDelegate {
    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(
        _ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol subprotocol: String?
    ) {
        webSocketTask.contentDelegate(after: self, as: (any URLSessionWebSocketDelegate).self)?.urlSession(
            session, webSocketTask: webSocketTask, didOpenWithProtocol: subprotocol)
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(
        _ session: URLSession, webSocketTask: URLSessionWebSocketTask,
        didCloseWith closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?
    ) {
        webSocketTask.contentDelegate(after: self, as: (any URLSessionWebSocketDelegate).self)?.urlSession(
            session, webSocketTask: webSocketTask, didCloseWith: closeCode, reason: reason)
    }
}
