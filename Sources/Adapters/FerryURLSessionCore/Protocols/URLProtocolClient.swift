import Foundation

/// Receives the results of a ``URLProtocol``. Any thread may call it.
public protocol URLProtocolClient: NSObjectProtocol, Sendable {
    /// The request is redirected. If the task's delegate agrees, this loader is stopped and the new request is loaded.
    func urlProtocol(_ protocol: URLProtocol, wasRedirectedTo request: URLRequest, redirectResponse: URLResponse)

    /// The cached response is valid, and is used as the response.
    func urlProtocol(_ protocol: URLProtocol, cachedResponseIsValid cachedResponse: CachedURLResponse)

    /// The response headers have arrived.
    func urlProtocol(
        _ protocol: URLProtocol, didReceive response: URLResponse, cacheStoragePolicy policy: URLCache.StoragePolicy)

    /// More of the body has arrived.
    func urlProtocol(_ protocol: URLProtocol, didLoad data: Data)

    /// The body is complete.
    func urlProtocolDidFinishLoading(_ protocol: URLProtocol)

    /// The load has failed.
    func urlProtocol(_ protocol: URLProtocol, didFailWithError error: any Error)

    /// A credential is needed. The delegate's answer goes to the challenge's sender.
    func urlProtocol(_ protocol: URLProtocol, didReceive challenge: URLAuthenticationChallenge)

    /// The challenge was cancelled, which fails the task.
    func urlProtocol(_ protocol: URLProtocol, didCancel challenge: URLAuthenticationChallenge)
}
