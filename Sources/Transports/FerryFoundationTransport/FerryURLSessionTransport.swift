import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Sends a Ferry session's requests through `URLSession`, in place of Ferry's own engine.
///
/// ```swift
/// configuration.transport = FerryURLSessionTransport()
/// ```
///
/// Redirects, cookies, credentials and the cache stay the Ferry session's work. Foundation decompresses by itself, and
/// cannot be made to wait for a slow reader: a response with 64 MiB unread fails with `bodyTooLarge`.
public final class FerryURLSessionTransport: FerryTransport {
    private let router: TransferRouter = TransferRouter()
    private let reusing: URLSession
    /// Foundation sends a request again, even a POST, if a reused connection ends without a reply. This one reuses none.
    private let singleUse: URLSession

    /// Makes a transport with a copy of `configuration`, less its cookies, credentials and cache.
    public init(configuration: URLSessionConfiguration = .ephemeral) {
        let own: URLSessionConfiguration = configuration.copy() as? URLSessionConfiguration ?? .ephemeral
        (own.httpCookieStorage, own.urlCredentialStorage, own.urlCache) = (nil, nil, nil)
        (own.httpShouldSetCookies, own.httpCookieAcceptPolicy) = (false, .never)
        reusing = URLSession(configuration: own, delegate: router, delegateQueue: nil)
        singleUse = URLSession(configuration: own, delegate: router, delegateQueue: nil)
    }

    deinit {
        reusing.finishTasksAndInvalidate()
        singleUse.finishTasksAndInvalidate()
    }

    /// Sends `request`, and returns when the response's head has come.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try request.refuseConnectionSettings()
        var outgoing: URLRequest = try Self.urlRequest(for: request)
        let session: URLSession = request.method.isIdempotent ? reusing : singleUse
        if session === singleUse { outgoing.setValue("close", forHTTPHeaderField: "Connection") }
        var file: URL?
        switch request.body?.storage {
        case .data(let data) where !data.isEmpty: outgoing.httpBody = data
        case .provider: file = try await Self.spool(request)
        default: break
        }
        let task: URLSessionTask =
            file.map { session.uploadTask(with: outgoing, fromFile: $0) } ?? session.dataTask(with: outgoing)
        let transfer: Transfer = Transfer(task, for: request, removing: file)
        router.add(transfer)
        task.resume()
        return try await transfer.response()
    }

    /// Foundation has no stream that async code can feed, and would take a source's failure for the body's end.
    private static func spool(_ request: FerryRequest) async throws -> URL? {
        do {
            return try await request.body?.saveToTemporaryFile(for: nil)
        } catch let error where !(error is FerryError || error is CancellationError) {
            throw FerryError(.requestBodyFailed, "The request's body could not be read", cause: error)
        }
    }

    private static func urlRequest(for request: FerryRequest) throws -> URLRequest {
        let target: RequestTarget = try request.target ?? RequestTarget(url: request.url) { $0 }
        guard target.origin.isHTTP, let url = URL(string: "\(target.origin)\(target.pathAndQuery)") else {
            throw FerryError(.unsupportedScheme, "The URLSession transport loads only http and https")
        }
        guard request.method.rawValue.withBytes(\.isToken) else {
            throw FerryError(.invalidRequest, "The method \(request.method.rawValue.quoted) is not a valid token")
        }
        guard !request.headers.contains("upgrade") else {
            throw FerryError(.unsupportedSetting, "The URLSession transport cannot carry a WebSocket or other upgrade")
        }
        try request.headers.validate()

        var outgoing: URLRequest = URLRequest(url: url, cachePolicy: .reloadIgnoringLocalCacheData)
        (outgoing.httpMethod, outgoing.httpShouldHandleCookies) = (request.method.rawValue, false)
        for field in request.headers { outgoing.setValue(request.headers[field.name], forHTTPHeaderField: field.name) }
        // Foundation does the decoding, so it must offer what it can decode.
        if request.headers["accept-encoding"] != "identity" {
            outgoing.setValue(nil, forHTTPHeaderField: "Accept-Encoding")
        }
        // It drops the fraction of a second.
        outgoing.timeoutInterval = min(
            max(1, ((request.timeouts.idle ?? FerryTimeouts.never) / .seconds(1)).rounded(.up)), 2e6)
        return outgoing
    }
}
