import Foundation

/// Receives task-level events. Every method is optional.
///
/// A task's callbacks run on the delegate queue one at a time, even if the queue is concurrent, in this order:
///
/// 1. `didCreateTask`, on the thread that creates the task.
/// 2. For each request: `needNewBodyStream`, `didSendBodyData`, `didReceiveInformationalResponse`, and a challenge or a
///    redirect.
/// 3. `didReceive response`, `didReceive data` and `willCacheResponse`; or `didResumeAtOffset` and `didWriteData`.
/// 4. `didFinishCollecting`, `didFinishDownloadingTo`, and `didCompleteWithError` or the completion handler.
///
/// If you use a completion handler or an async call, the session's delegate receives neither the body nor the
/// completion callback, but a per-task delegate still gets step 3.
public protocol URLSessionTaskDelegate: URLSessionDelegate {
    /// A task was created. This is called on the creating thread, before the task is returned.
    func urlSession(_ session: URLSession, didCreateTask task: URLSessionTask)

    /// The task has started to wait for connectivity.
    func urlSession(_ session: URLSession, taskIsWaitingForConnectivity task: URLSessionTask)

    /// Gives the request to send after a redirect, or nil to make the redirect the response.
    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void)

    /// The async form of the method that takes a completion handler. Implement only one of the two.
    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest
    ) async -> URLRequest?

    /// Answers an authentication challenge from a server or a proxy.
    func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void)

    /// The async form of the method that takes a completion handler. Implement only one of the two.
    func urlSession(_ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge) async
        -> (URLSession.AuthChallengeDisposition, URLCredential?)

    /// Provides a new body stream, for a streamed upload and each time a streamed body must be resent.
    func urlSession(
        _ session: URLSession, task: URLSessionTask,
        needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void)

    /// The async form of the method that takes a completion handler. Implement only one of the two.
    func urlSession(_ session: URLSession, needNewBodyStreamForTask task: URLSessionTask) async -> InputStream?

    /// Never called on Linux, where the daemon starts a delayed transfer as it was given.
    func urlSession(
        _ session: URLSession, task: URLSessionTask, willBeginDelayedRequest request: URLRequest,
        completionHandler: @escaping @Sendable (URLSession.DelayedRequestDisposition, URLRequest?) -> Void)

    /// More of the body has been sent.
    func urlSession(
        _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
        totalBytesExpectedToSend: Int64)

    /// An informational (1xx) response has arrived.
    func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceiveInformationalResponse response: HTTPURLResponse)

    /// The task's metrics are complete. It is called just before the task's end is reported.
    func urlSession(_ session: URLSession, task: URLSessionTask, didFinishCollecting metrics: URLSessionTaskMetrics)

    /// A task without a completion handler has ended.
    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?)
}

extension URLSessionTaskDelegate {
    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(_ session: URLSession, didCreateTask task: URLSessionTask) {
        task.taskDelegate(after: self)?.urlSession(session, didCreateTask: task)
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(_ session: URLSession, taskIsWaitingForConnectivity task: URLSessionTask) {
        task.taskDelegate(after: self)?.urlSession(session, taskIsWaitingForConnectivity: task)
    }

    /// Calls the async method.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        Task {
            completionHandler(
                await urlSession(session, task: task, willPerformHTTPRedirection: response, newRequest: request))
        }
    }

    /// A task's delegate forwards to the session's delegate. Otherwise the default behaviour applies.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest
    ) async -> URLRequest? {
        guard let next = task.taskDelegate(after: self) else { return request }
        return
            (try? await task.ask { reply in
                next.urlSession(
                    session, task: task, willPerformHTTPRedirection: response, newRequest: request,
                    completionHandler: reply)
            }) ?? nil
    }

    /// Calls the async method.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        Task {
            let answer: (URLSession.AuthChallengeDisposition, URLCredential?) = await urlSession(
                session, task: task, didReceive: challenge)
            completionHandler(answer.0, answer.1)
        }
    }

    /// A task's delegate forwards to the session's delegate. Otherwise the default behaviour applies.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge
    ) async -> (URLSession.AuthChallengeDisposition, URLCredential?) {
        guard let next = task.taskDelegate(after: self) else { return (.performDefaultHandling, nil) }
        return
            (try? await task.ask { reply in
                next.urlSession(session, task: task, didReceive: challenge) { reply(($0, $1)) }
            }) ?? (.cancelAuthenticationChallenge, nil)
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
        totalBytesExpectedToSend: Int64
    ) {
        task.taskDelegate(after: self)?.urlSession(
            session, task: task, didSendBodyData: bytesSent, totalBytesSent: totalBytesSent,
            totalBytesExpectedToSend: totalBytesExpectedToSend)
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceiveInformationalResponse response: HTTPURLResponse
    ) {
        task.taskDelegate(after: self)?.urlSession(session, task: task, didReceiveInformationalResponse: response)
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, didFinishCollecting metrics: URLSessionTaskMetrics
    ) {
        task.taskDelegate(after: self)?.urlSession(session, task: task, didFinishCollecting: metrics)
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        task.taskDelegate(after: self)?.urlSession(session, task: task, didCompleteWithError: error)
    }

    /// Calls the async method.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask,
        needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
    ) {
        Task { completionHandler(await urlSession(session, needNewBodyStreamForTask: task)) }
    }

    /// A task's delegate forwards to the session's delegate. Otherwise there is no new stream.
    public func urlSession(_ session: URLSession, needNewBodyStreamForTask task: URLSessionTask) async -> InputStream? {
        guard let next = task.taskDelegate(after: self) else { return nil }
        return try? await task.askForBodyStream(next, in: session)
    }

    /// Continues with the request unchanged.
    public func urlSession(
        _ session: URLSession, task: URLSessionTask, willBeginDelayedRequest request: URLRequest,
        completionHandler: @escaping @Sendable (URLSession.DelayedRequestDisposition, URLRequest?) -> Void
    ) {
        completionHandler(.continueLoading, nil)
    }
}
