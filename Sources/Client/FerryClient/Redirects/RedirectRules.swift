import FerryCore
import FerryPlatform

/// Works out the request that follows a redirect (RFC 9110 15.4). It does no I/O.
package enum RedirectRules {
    /// The only fields that go to another origin. Any other may be a secret, whatever its name.
    private static let harmlessFields: Set<String> = [
        "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection", "depth",
        "if-match", "if-modified-since", "if-none-match", "if-range", "if-unmodified-since", "last-event-id", "origin",
        "pragma", "prefer", "priority", "range", "sec-websocket-key", "sec-websocket-version", "te", "traceparent",
        "upgrade", "user-agent", "want-content-digest", "want-repr-digest",
    ]
    package static let bodyFields: [String] = [
        "Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location", "Content-Range",
        "Content-Digest", "Content-MD5", "Repr-Digest", "Digest", "Transfer-Encoding", "Trailer", "Expect",
        "Upload-Complete", "Upload-Draft-Interop-Version",
    ]

    package static func isRedirect(_ status: FerryStatus) -> Bool {
        (301...303).contains(status.code) || status.code == 307 || status.code == 308
    }

    /// The next request, or nil if the response has no `Location`. Its scheme is not checked yet.
    static func proposal(
        after request: FerryRequest, status: FerryStatus, headers: FerryHeaders
    ) throws(FerryError) -> FerryRequest? {
        guard let url = try location(in: headers, relativeTo: request.url) else { return nil }
        var next: FerryRequest = request
        next.url = next.opensWebSocket ? url.webSocketHandshakeURL ?? url : url
        next.target = try? RequestTarget(url: next.url)
        if status.code == 303 ? request.method != .head : status.code < 303 && request.method == .post {
            next.method = .get
            next.body = nil
            next.trailers = nil
            next.isUpload = false
            for name in bodyFields { next.headers[name] = nil }
        }
        if isCrossOrigin(from: request, to: next) {
            for name in originBoundFields(of: next) { next.headers[name] = nil }
            next.credential = nil
        } else if next.ownCredential == nil {
            next.credential = request.ownCredential
        }
        return next
    }

    /// Validates the request that a hook returned for `proposal`, and prepares it for sending.
    static func approved(_ choice: FerryRequest, for proposal: FerryRequest) throws(FerryError) -> FerryRequest {
        var next: FerryRequest = choice
        if next.opensWebSocket, let url = next.url.webSocketHandshakeURL { next.url = url }
        do {
            try next.join(proposal.load, timeouts: proposal.timeouts)
        } catch {
            throw FerryError(.invalidRedirect, "The redirect leads to a bad URL. \(error.message)", cause: error)
        }
        guard let origin = next.target?.origin, origin.isHTTP else {
            let scheme: String = (next.target?.origin.scheme ?? "").quoted
            throw FerryError(.invalidRedirect, "The redirect leads to the scheme \(scheme), which is not followed")
        }
        // A hook that only changes the URL has not chosen to send the credentials there.
        if isCrossOrigin(from: proposal, to: next) {
            for name in originBoundFields(of: next) where next.headers[name] == proposal.headers[name] {
                next.headers[name] = nil
            }
            if next.credential == proposal.credential { next.credential = nil }
        }
        return next
    }

    /// Throws if sending `next` in answer to the redirect needs a permission that the caller has not given.
    static func checkSafety(
        of next: FerryRequest, after response: FerryResponse<Void>, permissions: FerryRedirectPolicy.Permissions
    ) throws(FerryError) {
        let (request, code): (FerryRequest, Int) = (response.request, response.status.code)
        func require(_ permission: FerryRedirectPolicy.Permissions, _ name: String, _ hazard: String) throws(FerryError)
        {
            guard !permissions.contains(permission) else { return }
            let place: String = next.url.withoutSecrets?.absoluteString ?? ""
            var error = FerryError(
                .unsafeRedirect,
                "The server redirected with \(code) to \(place), \(hazard). Use that URL, or allow .\(name) in redirectPolicy"
            )
            error.response = response.replacingBody(with: Data())

            throw error
        }
        if request.target?.origin.isSecure == true, next.target?.origin.isSecure != true {
            try require(.httpsToHTTP, "httpsToHTTP", "which is not encrypted")
        }
        // A hook that restores a POST's body has explicitly chosen to forward the upload.
        let isBodyRestored: Bool = request.method == .post && next.hasContent
        let losesBody: Bool = code == 301 && request.hasContent && next.body == nil && next.trailers == nil
        let isUpload: Bool = request.isUpload || request.body?.isFile == true
        if losesBody || (isUpload && code < 303 && !isBodyRestored) {
            try require(.droppedBody, "droppedBody", "so the request's body was not delivered")
        }
        if next.hasContent, isCrossOrigin(from: request, to: next) {
            try require(
                .bodyToOtherOrigin, "bodyToOtherOrigin", "which would send the request's body to another origin")
        }
    }

    package static func isCrossOrigin(from request: FerryRequest, to next: FerryRequest) -> Bool {
        guard let source = request.target?.origin, let destination = next.target?.origin else { return true }
        return !source.isSameServer(as: destination)
    }

    /// The names of the headers that must not be sent to another origin. Body headers are allowed if there is a body.
    package static func originBoundFields(of request: FerryRequest) -> Set<String> {
        Set(request.headers.map { $0.name.lowercased() }).subtracting(harmlessFields)
            .subtracting(request.body == nil ? [] : bodyFields.map { $0.lowercased() })
    }

    private static func location(in headers: FerryHeaders, relativeTo base: URL) throws(FerryError) -> URL? {
        var locations: Set<[UInt8]> = []
        headers.forEachValue(of: "location") { if !$0.isEmpty { locations.insert(Array($0)) } }
        guard var reference = locations.first else { return nil }
        guard locations.count == 1 else {
            throw FerryError(.invalidRedirect, "The redirect has conflicting Location headers")
        }
        // The fragment is inherited unless the Location has its own (RFC 9110 10.2.2).
        if !reference.contains(UInt8(ascii: "#")), let fragment = base.fragment(percentEncoded: true) {
            reference += "#\(fragment)".utf8
        }
        guard let url = URL(lenient: reference, relativeTo: base) else {
            throw FerryError(.invalidRedirect, "The redirect's Location is not a URL")
        }
        return url
    }
}

extension FerryRequest {
    fileprivate var opensWebSocket: Bool { headers.tokens(in: "upgrade").contains("websocket") }

    /// Trailers count, since one may be a signature or another secret.
    fileprivate var hasContent: Bool { (body != nil && body?.length != 0) || trailers != nil }
}
