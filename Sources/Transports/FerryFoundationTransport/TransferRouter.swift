import Foundation
import Synchronization

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Passes a `URLSession`'s callbacks to their transfers, and declines what it offers to do beyond one hop.
final class TransferRouter: NSObject, URLSessionDataDelegate, URLSessionWebSocketDelegate, Sendable {
    private let transfers = Mutex<[ObjectIdentifier: Transfer]>([:])

    func add(_ transfer: Transfer) { transfers.withLock { $0[ObjectIdentifier(transfer.task)] = transfer } }

    private func transfer(of task: URLSessionTask) -> Transfer? { transfers.withLock { $0[ObjectIdentifier(task)] } }

    func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
    ) {
        transfer(of: dataTask)?.receive(response)
        completionHandler(.allow)
    }

    func urlSession(_ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol name: String?) {
        transfer(of: webSocketTask)?.receive(webSocketTask.response)
    }

    /// Required on Linux. The channel reads the code and the reason from the task.
    func urlSession(
        _ session: URLSession, webSocketTask: URLSessionWebSocketTask,
        didCloseWith code: URLSessionWebSocketTask.CloseCode, reason: Data?
    ) {}

    func urlSession(
        _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
        totalBytesExpectedToSend: Int64
    ) {
        transfer(of: task)?.noteSent(totalBytesSent, of: totalBytesExpectedToSend)
    }

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        transfer(of: dataTask)?.receive(data)
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        completionHandler(nil)
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        // Foundation on Linux asks once it has given the whole 401, and never ends a task that has no credential.
        guard let transfer = transfer(of: task), transfer.hasResponse else {
            return completionHandler(.performDefaultHandling, nil)
        }
        transfer.finish(error: nil)
        completionHandler(.cancelAuthenticationChallenge, nil)
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        transfers.withLock { $0.removeValue(forKey: ObjectIdentifier(task)) }?.finish(error: error)
    }
}
