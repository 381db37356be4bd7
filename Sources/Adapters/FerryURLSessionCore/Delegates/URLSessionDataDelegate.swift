import Foundation

/// Receives a data or upload task's response. Every method is optional.
public protocol URLSessionDataDelegate: URLSessionTaskDelegate {
    /// The response headers have arrived. The body is not read until you give a disposition.
    func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void)

    /// The async form of the method that takes a completion handler. Implement only one of the two.
    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse) async
        -> URLSession.ResponseDisposition

    /// The data task was replaced by a download task, and gets no more callbacks.
    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didBecome downloadTask: URLSessionDownloadTask)

    /// Never called on Linux, which has no stream tasks.
    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didBecome streamTask: URLSessionStreamTask)

    /// More of the body has arrived. The network is not read faster than this method returns.
    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data)

    /// Gives the response to cache, or nil to cache none.
    func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, willCacheResponse proposedResponse: CachedURLResponse,
        completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void)

    /// The async form of the method that takes a completion handler. Implement only one of the two.
    func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, willCacheResponse proposedResponse: CachedURLResponse
    ) async -> CachedURLResponse?
}

extension URLSessionDataDelegate {
    /// Calls the async method.
    public func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
    ) {
        Task {
            completionHandler(await urlSession(session, dataTask: dataTask, didReceive: response))
        }
    }

    /// A task's delegate forwards to the session's delegate. Otherwise the default behaviour applies.
    public func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse) async
        -> URLSession.ResponseDisposition
    {
        guard let next = dataTask.contentDelegate(after: self, as: (any URLSessionDataDelegate).self) else {
            return .allow
        }
        return
            (try? await dataTask.ask { reply in
                next.urlSession(session, dataTask: dataTask, didReceive: response, completionHandler: reply)
            }) ?? .cancel
    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, didBecome downloadTask: URLSessionDownloadTask
    ) {
        dataTask.contentDelegate(after: self, as: (any URLSessionDataDelegate).self)?.urlSession(
            session, dataTask: dataTask, didBecome: downloadTask)
    }

    /// Does nothing.
    public func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, didBecome streamTask: URLSessionStreamTask
    ) {

    }

    /// A task's delegate forwards to the session's delegate. Otherwise this does nothing.
    public func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        dataTask.contentDelegate(after: self, as: (any URLSessionDataDelegate).self)?.urlSession(
            session, dataTask: dataTask, didReceive: data)
    }

    /// Calls the async method.
    public func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, willCacheResponse proposedResponse: CachedURLResponse,
        completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
    ) {
        Task {
            completionHandler(await urlSession(session, dataTask: dataTask, willCacheResponse: proposedResponse))
        }
    }

    /// A task's delegate forwards to the session's delegate. Otherwise the default behaviour applies.
    public func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, willCacheResponse proposedResponse: CachedURLResponse
    ) async -> CachedURLResponse? {
        guard let next = dataTask.contentDelegate(after: self, as: (any URLSessionDataDelegate).self) else {
            return proposedResponse
        }
        return
            (try? await dataTask.ask { reply in
                next.urlSession(
                    session, dataTask: dataTask, willCacheResponse: proposedResponse, completionHandler: reply)
            }) ?? nil
    }
}
