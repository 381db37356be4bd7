import FerryCore
import FerryPlatform

/// Which of the cookies that servers set are put in the jar. Those that are in it already are sent whatever the policy.
public struct FerryCookiePolicy: Sendable {
    /// Given the cookie and the request that it answers.
    let accepts: @Sendable (FerryCookie, FerryRequest) async throws -> Bool

    /// Accepts every valid cookie.
    public static var always: Self { Self { _, _ in true } }

    /// Accepts none.
    public static var never: Self { Self { _, _ in false } }

    /// Accepts those from the site (the registrable domain) that was asked for, and none from another that a redirect
    /// leads to.
    public static var onlyFromRequestedSite: Self {
        Self { cookie, request in
            let first: RequestTarget = try RequestTarget(url: (request.load?.originalRequest ?? request).url)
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
    /// Whether the session's jar is used. If not, only the request's own `Cookie` is sent, and none is stored.
    public var usesCookieJar: Bool {
        get { attachments[CookiesOff.self] == nil }
        set { attachments[CookiesOff.self] = newValue ? nil : CookiesOff() }
    }
}
