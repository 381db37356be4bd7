import FerryCore
import FerryPlatform

/// Which responses go into the cache (RFC 9111 3), and which take others out of it (4.4).
enum Storability {
    /// Whether a response with this status may be stored and given a lifetime unasked (RFC 9110 15.1).
    static func allowsGuessing(_ status: FerryStatus) -> Bool {
        switch status.code {
        case 200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501: true
        default: false
        }
    }

    /// Whether the rules let the response to a GET be stored.
    static func allows(_ status: FerryStatus, _ headers: FerryHeaders) -> Bool {
        switch status.code {
        // These answer one request's range, conditions, credentials or connection, and say nothing of the resource.
        case ..<200, 206, 304, 401, 407, 408, 412, 416, 421, 428, 429, 431, 511: return false
        default: break
        }
        let control = CacheControl(headers)
        let isUnderstood: Bool = control.mustUnderstand && !FerryStatus(code: status.code).reason.isEmpty
        guard control.mustUnderstand ? isUnderstood : !control.noStore,
            headers["content-type"]?.lowercased().hasPrefix("text/event-stream") != true
        else { return false }
        return allowsGuessing(status) || control.maxAge != nil || control.isPublic || control.isPrivate
            || headers.contains("expires")
    }

    /// An error or temporary redirect that is already stale would only evict the last good copy.
    static func isWorthKeeping(_ head: StoredResponse, under behavior: FerryCache.Behavior) -> Bool {
        head.status.isSuccess || head.status.code == 301 || head.status.code == 308
            || (head.freshness.lifetime(under: behavior) > 0 && !head.control.noCache)
    }

    /// The length that the body must turn out to have, where one is stated.
    static func promisedLength(of response: FerryResponse<FerryBody>) -> Int64? {
        guard !response.isContentDecoded, response.status.allowsBody(answering: .get),
            !response.headers.contains("transfer-encoding")
        else { return response.body.length }
        return response.headers["content-length"]?.withBytes(\.decimalValue) ?? response.body.length
    }

    /// The URLs that a request may have changed: its own, and those of its origin that the response names.
    static func invalidated(
        by response: FerryResponse<FerryBody>, to request: FerryRequest, at key: RequestTarget
    ) -> [RequestTarget] {
        guard !request.method.isSafe, (200..<400).contains(response.status.code) else { return [] }
        return [key]
            + ["location", "content-location"].compactMap { name in
                let url: URL? = response.headers[name].flatMap { URL(lenient: $0.utf8, relativeTo: request.url) }
                return url.flatMap { try? RequestTarget(url: $0) }.flatMap { $0.origin == key.origin ? $0 : nil }
            }
    }
}
