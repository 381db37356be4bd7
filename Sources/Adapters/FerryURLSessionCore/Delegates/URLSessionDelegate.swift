import Foundation

/// Receives session-level events. Every method is optional.
public protocol URLSessionDelegate: NSObjectProtocol, Sendable {
    /// The session has been invalidated, and its last task has ended.
    func urlSession(_ session: URLSession, didBecomeInvalidWithError error: (any Error)?)

    /// A background session has reported the transfers that ended while the program was not running.
    func urlSessionDidFinishEvents(forBackgroundURLSession session: URLSession)

    /// Never called on Linux, which has no `SecTrust`: pins, roots and client certificates are in `ferrySettings`.
    func urlSession(
        _ session: URLSession, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void)

    /// The async form of the method that takes a completion handler. Implement only one of the two.
    func urlSession(_ session: URLSession, didReceive challenge: URLAuthenticationChallenge) async -> (
        URLSession.AuthChallengeDisposition, URLCredential?
    )
}

extension URLSessionDelegate {
    /// Does nothing.
    public func urlSessionDidFinishEvents(forBackgroundURLSession session: URLSession) {}

    /// Does nothing.
    public func urlSession(_ session: URLSession, didBecomeInvalidWithError error: (any Error)?) {

    }

    /// Calls the async method.
    public func urlSession(
        _ session: URLSession, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        Task {
            let answer: (URLSession.AuthChallengeDisposition, URLCredential?) = await urlSession(
                session, didReceive: challenge)
            completionHandler(answer.0, answer.1)
        }
    }

    /// Applies the default handling, as if there were no delegate.
    public func urlSession(_ session: URLSession, didReceive challenge: URLAuthenticationChallenge) async -> (
        URLSession.AuthChallengeDisposition, URLCredential?
    ) { (.performDefaultHandling, nil) }
}
