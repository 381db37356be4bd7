import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Sends a Ferry session's requests through `URLSession`, instead of Ferry's own HTTP engine.
///
/// ```swift
/// configuration.transport = FerryURLSessionTransport()
/// ```
///
/// This is the default transport on Apple's platforms. The Ferry session still handles redirects, cookies, credentials
/// and the cache. The only connection setting that it supports is `maximumConnectionsPerHost`; it refuses the others.
///
/// It has these limits on every platform:
///
/// - Foundation always decompresses. A compressed response therefore throws `unsupportedSetting` if you set
///   `decompressesResponse = false`, or if it is a `.gz` download that Foundation has unpacked.
/// - `upgrade`, and a request with `trailers` or an `informationalHandler`, throw `unsupportedSetting` before anything
///   is sent.
/// - A streamed or file body is copied to a temporary file before the request is sent, so there is no full duplex.
/// - The idle timeout is rounded up to whole seconds, and also serves as the connect timeout.
/// - A response has no trailers and no connection timing, and a refused WebSocket handshake has no body.
///
/// Apple's URLSession may hold back the first 512 bytes of a `text/plain` response, to guess its type.
///
/// Foundation on Linux has further limits:
///
/// - A task cannot be paused safely, so there is no back-pressure. A response with 64 MiB unread fails with
///   `bodyTooLarge`.
/// - While a server sends as fast as Foundation can read, the process's other `URLSession` requests and cancellations
///   can stall.
/// - It does not notice a truncated compressed stream inside a complete HTTP message.
/// - Certificate errors may be reported as `connectionLost`.
/// - WebSocket throws `unsupportedSetting`.
/// - Foundation itself crashes on a response with trailer fields, and can crash if a request is cancelled just as it is
///   redirected.
///
/// On Linux, the transport fails two checks of the conformance suite:
///
/// - `decodesNoContent`, because Foundation always decompresses. The transport removes `Content-Encoding`, so that
///   nothing is decoded twice.
/// - `keepsSetCookieFieldsApart`, because Foundation keeps only one of the fields whose names differ only in case. It
///   joins those that are spelled alike, and the transport splits them again.
public final class FerryURLSessionTransport: FerryTransport {
    #if canImport(FoundationNetworking)
        /// Where Foundation on Linux has WebSocket at all, it cuts long messages into several and drops unread ones.
        private static let carriesWebSockets: Bool = false
    #else
        private static let carriesWebSockets: Bool = true
    #endif

    private let sessions: SessionPair

    /// Makes a transport with a copy of `configuration`, without its cookie storage, credential storage and cache.
    public init(configuration: URLSessionConfiguration = .ephemeral) {
        sessions = SessionPair(configuration: configuration)
    }

    /// The default transport for a session that sets none. The session's own limits replace Foundation's.
    package convenience init(maximumConnectionsPerHost: Int) {
        let configuration: URLSessionConfiguration = .ephemeral
        configuration.httpMaximumConnectionsPerHost = maximumConnectionsPerHost
        // The default of a week would end an event stream or a WebSocket.
        configuration.timeoutIntervalForResource = 1e9
        self.init(configuration: configuration)
    }

    /// Sends `request`, and returns when the response headers have arrived.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try request.refuseConnectionSettings(except: [.maximumConnectionsPerHost])
        guard request.trailers == nil else {
            throw FerryError(.unsupportedSetting, "The URLSession transport cannot send a request's trailers")
        }
        guard request.informationalHandler == nil else {
            throw FerryError(.unsupportedSetting, "The URLSession transport cannot report 1xx responses")
        }
        let sessions: SessionPair = try sessions(for: request.connectionSettings)
        let transfer: Transfer =
            request.headers.contains("upgrade")
            ? try Self.webSocketTransfer(for: request, in: sessions)
            : try await Self.transfer(for: request, in: sessions)
        sessions.router.add(transfer)
        transfer.task.resume()
        return try await transfer.response()
    }

    private func sessions(for settings: FerryConnectionSettings?) throws -> SessionPair {
        guard let settings, let scope = settings.scope, settings.changed.contains(.maximumConnectionsPerHost) else {
            return sessions
        }
        guard settings.maximumConnectionsPerHost > 0 else {
            throw FerryError(.invalidConfiguration, "maximumConnectionsPerHost must be at least 1")
        }
        return scope.resource(of: self) { sessions.limited(toConnectionsPerHost: settings.maximumConnectionsPerHost) }
    }

    private static func transfer(for request: FerryRequest, in sessions: SessionPair) async throws -> Transfer {
        var outgoing: URLRequest = try urlRequest(for: request)
        let session: URLSession = request.method.isIdempotent ? sessions.reusing : sessions.singleUse
        if session === sessions.singleUse { outgoing.setValue("close", forHTTPHeaderField: "Connection") }
        var file: URL?
        switch request.body?.storage {
        case .data(let data) where !data.isEmpty: outgoing.httpBody = data
        case .provider: file = try await Self.spool(request)
        default: break
        }
        let task: URLSessionTask =
            file.map { session.uploadTask(with: outgoing, fromFile: $0) } ?? session.dataTask(with: outgoing)
        return Transfer(task, for: request, removing: file)
    }

    private static func webSocketTransfer(for request: FerryRequest, in sessions: SessionPair) throws -> Transfer {
        guard Self.carriesWebSockets, let limit = request.webSocketMessageLimit else {
            throw FerryError(
                .unsupportedSetting, "The URLSession transport cannot carry this WebSocket or other upgrade")
        }
        var plain: FerryRequest = request
        // Foundation makes the handshake, with a key of its own.
        for name in ["Connection", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Version", "Sec-WebSocket-Extensions"]
        {
            plain.headers[name] = nil
        }
        var outgoing: URLRequest = try urlRequest(for: plain)
        outgoing.url = outgoing.url.flatMap { URL(string: "ws" + $0.absoluteString.dropFirst("http".count)) }
        let task: URLSessionWebSocketTask = sessions.singleUse.webSocketTask(with: outgoing)
        task.maximumMessageSize = max(1, limit)
        return Transfer(task, for: request, removing: nil)
    }

    /// Foundation has no stream that async code can feed, and would mistake a failure of the source for the end of the
    /// body.
    private static func spool(_ request: FerryRequest) async throws -> URL? {
        do {
            return try await request.body?.saveToTemporaryFile(for: nil)
        } catch let error where !(error is FerryError || error is CancellationError) {
            throw FerryError(.requestBodyFailed, "The request's body could not be read", cause: error)
        }
    }

    /// Foundation would send these fields as they stand, and a server would then misread where the body ends.
    private static func checkFraming(of request: FerryRequest) throws(FerryError) {
        let headers: FerryHeaders = request.headers
        guard headers.values(for: "Host").count <= 1 else {
            throw FerryError(.invalidHeader, "The request has more than one Host header")
        }
        if headers.contains("Transfer-Encoding"),
            headers.tokens(in: "Transfer-Encoding") != ["chunked"] || headers.contains("Content-Length")
        {
            throw FerryError(.invalidHeader, "Transfer-Encoding must be chunked, without a Content-Length")
        }
        guard let length = request.body == nil ? 0 : request.body?.length else { return }
        guard length >= 0, headers["Content-Length"].map({ Int64($0) == length }) ?? true else {
            throw FerryError(
                .bodyLengthMismatch, "The body's length of \(length) is invalid or differs from Content-Length")
        }
    }

    private static func urlRequest(for request: FerryRequest) throws -> URLRequest {
        let target: RequestTarget = try request.target ?? RequestTarget(url: request.url) { $0 }
        guard target.origin.isHTTP, let url = target.url else {
            throw FerryError(.unsupportedScheme, "The URLSession transport loads only http and https")
        }
        guard request.method.rawValue.withBytes(\.isToken) else {
            throw FerryError(.invalidRequest, "The method \(request.method.rawValue.quoted) is not a valid token")
        }

        try request.headers.validate()
        try checkFraming(of: request)

        var outgoing = URLRequest(url: url, cachePolicy: .reloadIgnoringLocalCacheData)
        outgoing.httpMethod = request.method.rawValue
        outgoing.httpShouldHandleCookies = false
        for field in request.headers where !["content-length", "transfer-encoding"].contains(field.name.lowercased()) {
            outgoing.setValue(request.headers[field.name], forHTTPHeaderField: field.name)
        }
        // Foundation does the decoding, and would offer its own codings if the field were missing. It always supports
        // gzip and deflate.
        let offersNone: Bool = request.headers.tokens(in: "accept-encoding").allSatisfy { $0 == "identity" }
        outgoing.setValue(offersNone ? "identity" : "gzip, deflate", forHTTPHeaderField: "Accept-Encoding")
        // Round up, because Foundation drops fractions of a second.
        outgoing.timeoutInterval = min(
            max(1, ((request.timeouts.idle ?? FerryTimeouts.never) / .seconds(1)).rounded(.up)), 2e6)
        return outgoing
    }
}
