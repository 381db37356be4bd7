import Ferry
import FerryPlatform

/// An HTTP request that is about to be sent.
public struct ObservedRequest: Sendable {
    let request: FerryRequest
    let conventions: Conventions
    /// The method, or `_OTHER` for one that is not known.
    let method: String
    let host: String
    let port: Int
    let urlTemplate: String?
    private let resendCount: Int

    /// Returns nil for a scheme other than `http` and `https`, which the conventions do not cover.
    public init?(_ request: FerryRequest, conventions: Conventions) {
        guard let scheme = request.url.scheme?.lowercased(), scheme == "http" || scheme == "https" else { return nil }
        // The conventions take the server's name from the Host header, if there is one.
        let server: URL = request.headers["Host"].flatMap { URL(string: "\(scheme)://\($0)") } ?? request.url
        self.request = request
        self.conventions = conventions
        method = conventions.knownMethods.contains(request.method) ? request.method.rawValue : Conventions.other
        host = server.host(percentEncoded: true)?.lowercased() ?? ""
        port = server.port ?? (scheme == "https" ? 443 : 80)
        urlTemplate = conventions.urlTemplate?(request)
        resendCount = request.resendCount
    }

    /// The name of its span, which never holds the URL's path.
    public var spanName: String {
        let verb: String = method == Conventions.other ? "HTTP" : method
        return urlTemplate.map { "\(verb) \($0)" } ?? verb
    }

    /// The attributes that are known before the request is sent.
    public var attributes: [String: Attribute] {
        var attributes: [String: Attribute] = Conventions.attributes(
            for: conventions.requestHeaders, in: request.headers, prefix: "http.request.header")
        attributes["http.request.method"] = .string(method)
        if method != request.method.rawValue {
            // The method has not been checked yet, and a line break in it could forge a line of a log.
            let visible: [UInt8] = request.method.rawValue.utf8.filter { (0x21...0x7E).contains($0) }
            attributes["http.request.method_original"] = .string(String(decoding: visible, as: UTF8.self))
        }
        attributes["server.address"] = .string(host)
        attributes["server.port"] = .integer(Int64(port))
        attributes["url.full"] = .string(request.redactedURL)
        attributes["url.template"] = urlTemplate.map(Attribute.string)
        if resendCount > 0 { attributes["http.request.resend_count"] = .integer(Int64(resendCount)) }
        return attributes
    }

    /// Runs `send`, and calls `report` exactly once: when that fails, or else when the response's body has ended.
    public func measure(
        _ send: () async throws -> FerryResponse<FerryBody>, report: @escaping @Sendable (Outcome) -> Void
    ) async throws -> FerryResponse<FerryBody> {
        let start: ContinuousClock.Instant = .now
        do {
            let response: FerryResponse<FerryBody> = try await send()
            let head: FerryResponse<Void> = response.replacingBody(with: ())
            return response.onBodyEnd { end in
                report(Outcome(of: self, head: head, byteCount: end.byteCount, error: end.error, since: start))
            }
        } catch {
            report(Outcome(of: self, head: nil, byteCount: 0, error: error, since: start))
            throw error
        }
    }
}
