import FerryCore
import FerryPlatform

/// Decides which cookies from servers are stored. Cookies already in the jar are sent regardless.
public struct FerryCookiePolicy: Sendable {
    /// Given the cookie and the request that it answers.
    let accepts: @Sendable (FerryCookie, FerryRequest) async throws -> Bool

    /// Accepts every valid cookie.
    public static var always: Self { Self { _, _ in true } }

    /// Accepts none.
    public static var never: Self { Self { _, _ in false } }

    /// Accepts cookies from the requested site (its registrable domain), but not from another site that a redirect
    /// leads to.
    public static var onlyFromRequestedSite: Self {
        Self { cookie, request in
            let first = try RequestTarget(url: (request.load?.originalRequest ?? request).url)
            return PublicSuffixList.system.site(of: cookie.domain)
                == PublicSuffixList.system.site(of: first.origin.host)
        }
    }

    /// Accepts the valid cookies for which `hook`, given the cookie and the URL that set it, returns true.
    public static func custom(_ hook: @escaping @Sendable (FerryCookie, URL) async throws -> Bool) -> Self {
        Self { cookie, request in try await request.load.interruptibly { try await hook(cookie, request.url) } }
    }
}

private struct CookiesOff {}

extension FerryRequest {
    /// Whether the session's jar is used. If false, only the request's own `Cookie` header is sent and nothing is
    /// stored.
    public var usesCookieJar: Bool {
        get { attachments[CookiesOff.self] == nil }
        set { attachments[CookiesOff.self] = newValue ? nil : CookiesOff() }
    }
}
