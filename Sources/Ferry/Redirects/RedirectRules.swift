import FerryCore
import FoundationEssentials

/// Works out the request that follows a redirect (RFC 9110 15.4). It does no I/O.
enum RedirectRules {
    private static let originBoundFields: [String] = ["Authorization", "Proxy-Authorization", "Cookie", "Host"]
    private static let bodyFields: [String] = [
        "Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location", "Content-Range",
        "Content-Digest", "Content-MD5", "Repr-Digest", "Digest", "Transfer-Encoding", "Expect",
    ]

    static func isRedirect(_ status: FerryStatus) -> Bool {
        (301...303).contains(status.code) || status.code == 307 || status.code == 308
    }

    /// The request to send next, or nil if the response names no place. Its scheme is not checked yet.
    static func proposal(
        after request: FerryRequest, status: FerryStatus, headers: FerryHeaders
    ) throws(FerryError) -> FerryRequest? {
        guard let url = try location(in: headers, relativeTo: request.url) else { return nil }
        var next: FerryRequest = request
        next.url = url
        next.target = try? RequestTarget(url: url)
        if status.code == 303 ? request.method != .head : status.code < 303 && request.method == .post {
            (next.method, next.body) = (.get, nil)
            for name in bodyFields { next.headers[name] = nil }
        }
        if next.target?.origin != request.target?.origin {
            for name in originBoundFields { next.headers[name] = nil }
            next.credential = nil
        } else if next.ownCredential == nil {
            next.credential = request.ownCredential
        }
        return next
    }

    /// Checks what a hook has made of `proposal`, and readies it for sending.
    static func approved(_ choice: FerryRequest, for proposal: FerryRequest) throws(FerryError) -> FerryRequest {
        var next: FerryRequest = choice
        do {
            try next.join(proposal.load, timeouts: proposal.timeouts)
        } catch {
            throw FerryError(.invalidRedirect, "The redirect leads to a bad URL. \(error.message)", cause: error)
        }
        guard let origin = next.target?.origin, origin.isHTTP else {
            let scheme: String = (next.target?.origin.scheme ?? "").quoted
            throw FerryError(.invalidRedirect, "The redirect leads to the scheme \(scheme), not to http or https")
        }
        // A hook that only changes the URL has not chosen to send the credentials there.
        if origin != proposal.target?.origin {
            for name in originBoundFields where next.headers[name] == proposal.headers[name] {
                next.headers[name] = nil
            }
            if next.credential == proposal.credential { next.credential = nil }
        }
        return next
    }

    private static func location(in headers: FerryHeaders, relativeTo base: URL) throws(FerryError) -> URL? {
        var locations: Set<[UInt8]> = []
        headers.forEachValue(of: "location") { if !$0.isEmpty { locations.insert(Array($0)) } }
        guard var reference = locations.first else { return nil }
        guard locations.count == 1 else {
            throw FerryError(.invalidRedirect, "The redirect names two different places")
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
