import Ferry
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// `URLSession`'s async calls, on Ferry. Import this module, and write this name where `URLSession` stood.
///
/// ```swift
/// let (data, response) = try await FerryPortedURLSession.shared.data(for: request)
/// ```
///
/// Every failure is a `URLError`, with the `FerryError` under `NSUnderlyingErrorKey`. Cancellation is `.cancelled`.
public final class FerryPortedURLSession: Sendable {
    /// As `URLSession.shared` does, it keeps cookies and a cache, loads `file:` URLs, and cannot be invalidated.
    public static let shared = FerryPortedURLSession(.unending { $0.schemes["file"] = FerryFileTransport() })

    /// The session that does the work, for what `URLSession` has no word for.
    public let session: FerrySession

    private let refusal: (any Error)?

    /// Loads through a session of your own making.
    public init(_ session: FerrySession) { (self.session, refusal) = (session, nil) }

    /// Makes a session with the same settings. If one cannot be honoured, every request throws an error that names it.
    public init(configuration: URLSessionConfiguration) {
        do {
            session = FerrySession(configuration: try FerrySession.Configuration(configuration))
            refusal = nil
        } catch {
            (session, refusal) = (FerrySession(), error)
            session.invalidateAndCancel()
        }
    }

    /// Loads a URL into memory.
    public func data(from url: URL) async throws -> (Data, HTTPURLResponse) {
        try await data(for: URLRequest(url: url))
    }

    /// Sends a request, and reads its response into memory.
    public func data(for request: URLRequest) async throws -> (Data, HTTPURLResponse) {
        try await load(request) { try await session.data(for: $0) }
    }

    /// Loads a URL as a sequence of bytes.
    public func bytes(from url: URL) async throws -> (AsyncBytes, HTTPURLResponse) {
        try await bytes(for: URLRequest(url: url))
    }

    /// Sends a request, and returns when the head has come. The load ends when its bytes are read or dropped.
    public func bytes(for request: URLRequest) async throws -> (AsyncBytes, HTTPURLResponse) {
        let (body, response): (FerryBody, HTTPURLResponse) = try await load(request) { try await session.open($0) }
        return (AsyncBytes(body: body), response)
    }

    /// Sends `bodyData` in place of the request's own body. A GET becomes a POST.
    public func upload(for request: URLRequest, from bodyData: Data) async throws -> (Data, HTTPURLResponse) {
        try await load(request) { try await session.upload(for: $0, from: .data(bodyData, mediaType: .urlEncodedForm)) }
    }

    /// Sends a file in place of the request's own body, without holding it in memory. A GET becomes a POST.
    public func upload(for request: URLRequest, fromFile fileURL: URL) async throws -> (Data, HTTPURLResponse) {
        try await load(request) {
            try await session.upload(for: $0, from: .file(fileURL, mediaType: "application/octet-stream"))
        }
    }

    /// Saves a URL to a temporary file, which is yours to move or remove.
    public func download(from url: URL) async throws -> (URL, HTTPURLResponse) {
        try await download(for: URLRequest(url: url))
    }

    /// Saves a response's body, whatever its status, to a temporary file, which is yours to move or remove.
    public func download(for request: URLRequest) async throws -> (URL, HTTPURLResponse) {
        try await load(request) { request in
            try await session.stream(request) { response in
                response.replacingBody(with: try await response.body.saveToTemporaryFile(for: response.request.load))
            }
        }
    }

    /// Refuses new requests, lets the started ones end, and closes the connections. It does not wait.
    public func finishTasksAndInvalidate() { session.invalidate() }

    /// Refuses new requests, cancels the rest, and closes the connections.
    public func invalidateAndCancel() { session.invalidateAndCancel() }

    private func load<Body>(
        _ request: URLRequest, by work: (FerryRequest) async throws -> FerryResponse<Body>
    ) async throws -> (Body, HTTPURLResponse) {
        do {
            if let refusal { throw refusal }
            var own: FerryRequest = try FerryRequest(request)
            // A request's policy replaces the session's, whose other rules must still hold.
            if !request.allowsCellularAccess {
                own.networkPolicy = session.configuration.networkPolicy
                own.networkPolicy?.allowsCellular = false
            }
            let response: FerryResponse<Body> = try await work(own)
            return (response.body, try response.asHTTPURLResponse())
        } catch {
            throw URLError.porting(error)
        }
    }
}

extension FerryResponse {
    fileprivate func asHTTPURLResponse() throws -> HTTPURLResponse {
        var fields: [String: String] = [:]
        var seen: Set<String> = []
        for field in headers where seen.insert(field.name.lowercased()).inserted {
            fields[field.name] = headers[field.name]
        }
        guard
            let response = HTTPURLResponse(
                url: url, statusCode: status.code, httpVersion: version?.description, headerFields: fields)
        else { throw FerryError(.malformedMessage, "Foundation does not accept the response") }
        return response
    }
}
