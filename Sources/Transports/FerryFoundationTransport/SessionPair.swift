import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The two `URLSession`s that carry requests under one configuration.
final class SessionPair: Sendable {
    let router = TransferRouter()
    let reusing: URLSession
    /// A session that never reuses a connection. Foundation resends a request, even a POST, if a reused connection
    /// closes without a response.
    let singleUse: URLSession

    init(configuration: URLSessionConfiguration) {
        let own: URLSessionConfiguration = configuration.copy() as? URLSessionConfiguration ?? .ephemeral
        own.httpCookieStorage = nil
        own.httpShouldSetCookies = false
        own.httpCookieAcceptPolicy = .never
        own.urlCredentialStorage = nil
        own.urlCache = nil
        reusing = URLSession(configuration: own, delegate: router, delegateQueue: nil)
        singleUse = URLSession(configuration: own, delegate: router, delegateQueue: nil)
    }

    deinit {
        reusing.finishTasksAndInvalidate()
        singleUse.finishTasksAndInvalidate()
    }

    /// A pair like this one, with another limit.
    func limited(toConnectionsPerHost limit: Int) -> SessionPair {
        let configuration: URLSessionConfiguration =
            reusing.configuration.copy() as? URLSessionConfiguration ?? .ephemeral
        guard limit != configuration.httpMaximumConnectionsPerHost else { return self }
        configuration.httpMaximumConnectionsPerHost = limit
        return SessionPair(configuration: configuration)
    }
}
