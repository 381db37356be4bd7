import Ferry
import Foundation

/// The page that a request is made for, against which the cookie policy is checked.
struct MainDocument: Sendable {
    let url: URL
}

/// Reads each hop's cookies from an `HTTPCookieStorage`, and writes those that its response sets.
///
/// Ferry's own rules decide both. Foundation on Linux would send a cookie regardless of its path, `Secure` or expiry.
package struct CookieStorageAdapter: FerryMiddleware {
    private let storage: HTTPCookieStorage
    private let sends: Bool
    private let policy: HTTPCookie.AcceptPolicy

    package init?(_ configuration: URLSessionConfiguration) {
        guard let storage = configuration.httpCookieStorage else { return nil }
        self.storage = storage
        sends = configuration.httpShouldSetCookies
        policy = configuration.httpCookieAcceptPolicy
    }

    package func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        let response: FerryResponse<FerryBody> = try await next.send(addingCookies(to: request))
        guard policy != .never, case let cookies = try await request.cookies(setBy: response.headers), !cookies.isEmpty,
            let target = request.target, accepts(from: target.origin, for: request.values[MainDocument.self])
        else { return response }
        // The shared storage writes its file for each change.
        try await BlockingPool.disk.runAbandonably(for: request.load) {
            for cookie in cookies.prefix(CookieLimits.perDomain) { store(cookie, from: target) }
        }
        return response
    }

    package func addingCookies(to request: FerryRequest) -> FerryRequest {
        guard sends, let target = request.target else { return request }
        return request.carrying(stored(for: target).map(FerryCookie.init))
    }

    /// The cookies of a host and of its parent domains, oldest first.
    private func stored(for target: RequestTarget) -> [HTTPCookie] {
        target.url.flatMap(storage.cookies(for:)) ?? []
    }

    private func accepts(from origin: Origin, for document: MainDocument?) -> Bool {
        guard let document,
            policy == .onlyFromMainDocumentDomain || storage.cookieAcceptPolicy == .onlyFromMainDocumentDomain
        else { return true }
        let page: String? = try? RequestTarget(url: document.url).origin.host
        return page.map(PublicSuffixList.system.site) == PublicSuffixList.system.site(of: origin.host)
    }

    private func store(_ cookie: FerryCookie, from target: RequestTarget) {
        let neighbours: [HTTPCookie] = stored(for: target)
        // An attacker who can forge plain HTTP must not be able to replace or shadow a secure cookie.
        guard target.origin.isSecure || !neighbours.contains(where: { $0.isSecure && $0.name == cookie.name }),
            let converted = cookie.asHTTPCookie
        else { return }
        guard cookie.expires ?? .distantFuture > Date() else { return storage.deleteCookie(converted) }
        let others: [HTTPCookie] = neighbours.filter {
            $0.domain == converted.domain && ($0.name, $0.path) != (converted.name, converted.path)
        }
        for oldest in others.dropLast(CookieLimits.perDomain - 1) { storage.deleteCookie(oldest) }
        storage.setCookie(converted)
    }
}

extension FerryCookie {
    fileprivate init(_ cookie: HTTPCookie) {
        self.init(
            name: cookie.name, value: cookie.value, domain: cookie.domain, path: cookie.path,
            expires: cookie.expiresDate, isSecure: cookie.isSecure)
    }

    fileprivate var asHTTPCookie: HTTPCookie? {
        var properties: [HTTPCookiePropertyKey: Any] = [
            .name: name, .value: value, .path: path, .domain: includesSubdomains ? "." + domain : domain,
        ]
        properties[.expires] = expires
        if expires == nil { properties[.discard] = "TRUE" }
        if isSecure { properties[.secure] = "TRUE" }
        if isHTTPOnly { properties[.httpOnly] = "TRUE" }
        return HTTPCookie(properties: properties)
    }
}
