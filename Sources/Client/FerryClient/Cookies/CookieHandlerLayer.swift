import FerryCore
import FerryPlatform

/// Delegates each hop's cookies to a handler that has its own storage.
struct CookieHandlerLayer: FerryTransport {
    let handler: any FerryMiddleware
    let next: any FerryTransport

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try await handler.send(request, next: next)
    }
}

// The jar's rules, for such a handler.
extension FerryRequest {
    /// The request with those of its host's cookies that it may carry.
    package func carrying(_ candidates: [FerryCookie]) -> FerryRequest {
        guard let target = cookieTarget else { return self }
        let now = Date()
        let cookies: [FerryCookie] = candidates.filter { cookie in
            cookie.covers(path: target.path) && (target.origin.isSecure || !cookie.isSecure)
                && !cookie.isExpired(at: now)
                && !(cookie.nameBytes + cookie.valueBytes).contains(where: \.isCookieControl)
        }
        return cookies.isEmpty
            ? self : CookieLayer.adding(cookies.sorted { $0.path.utf8.count > $1.path.utf8.count }, to: self)
    }

    /// The valid cookies that a response to this request sets.
    package func cookies(setBy headers: FerryHeaders) async throws -> [FerryCookie] {
        guard let target = cookieTarget, headers.contains("set-cookie") else { return [] }
        try await PublicSuffixList.prepareSystem(for: load)
        return FerryCookie.all(in: headers, from: target, at: Date())
    }
}
