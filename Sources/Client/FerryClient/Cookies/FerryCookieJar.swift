import FerryCore
import FerryPlatform
import Synchronization

/// Stores cookies by RFC 6265bis, in memory or in a Netscape cookie file. Sessions and threads can share a jar.
///
/// ```swift
/// let jar = try await FerryCookieJar(file: folder.appending(path: "cookies.txt"))
/// configuration.cookieJar = jar
/// // After the loads:
/// try await jar.save()
/// ```
///
/// A cookie that a server sets for one credential is never sent with another. A credential is a password, your own
/// `Authorization` or `Cookie` header, or a header whose name suggests a token, key or session, such as `X-Api-Key` or
/// `PRIVATE-TOKEN`. There are a few special cases:
///
/// - CSRF tokens, signatures and idempotency keys do not count, since they change between one user's requests.
/// - A ``FerryBearerToken`` remains the same credential after a refresh.
/// - Hops after a redirect keep the first hop's credential for this purpose.
/// - A request without a credential may carry one credential's cookies. New cookies that its response sets are never
///   sent with any credential.
///
/// A jar holds 180 cookies per domain, 5,000 per site and 50,000 in total, and evicts the least recently used.
///
/// The limit for a domain applies to each credential separately. Exceeding it evicts one cookie, and exceeding another
/// limit evicts a tenth. Expired cookies go first. Within a domain or site, `Secure` cookies go last.
public final class FerryCookieJar: Sendable {
    private let store: Mutex<CookieStore>
    /// Lets a request pass an empty jar without its lock.
    private let hasCookies: Atomic<Bool>
    private let now: @Sendable () -> Date
    let writer: CookieFileWriter?

    /// Makes an empty jar in memory.
    public convenience init() { self.init(path: nil) }

    /// - Parameter path: The file to keep up to date, which holds `cookies`.
    package init(
        path: String?, cookies: [FerryCookie] = [], capacity: Int = CookieLimits.total,
        now: @escaping @Sendable () -> Date = { Date() }
    ) {
        var filled = CookieStore(capacity: capacity)
        for cookie in cookies { filled.insert(cookie, at: now()) }
        hasCookies = Atomic(filled.count > 0)
        store = Mutex(filled)
        writer = path.map(CookieFileWriter.init)
        self.now = now
    }

    /// Every cookie that has not expired, the oldest first.
    public var cookies: [FerryCookie] {
        // Sorting a copy keeps requests from waiting.
        store.withLock { $0 }.all(at: now())
    }

    /// The cookies that a request for `url` without a credential would carry, in their order.
    public func cookies(for url: URL) -> [FerryCookie] {
        (try? RequestTarget(url: url)).map { cookies(for: $0, owner: nil) } ?? []
    }

    /// Adds a cookie, replacing any with the same name, domain and path.
    ///
    /// A domain with a leading dot includes its subdomains, unless it is a public suffix or an IP address.
    ///
    /// - Throws: `invalidCookie`, with the rule that it breaks.
    public func insert(_ cookie: FerryCookie) throws {
        guard !PublicSuffixList.system.isMissing || !(cookie.includesSubdomains || cookie.domain.hasPrefix(".")) else {
            throw FerryError(
                .invalidCookie, "A cookie cannot include subdomains: Ferry was built without its PublicSuffixList trait"
            )
        }
        store([try cookie.checked(against: .system)], isTrusted: true) { $0.replaceAll(with: $1, at: $2) }
    }

    /// Stores the cookies in the `Set-Cookie` headers of a response from `url`. Invalid cookies are ignored.
    public func setCookies(from headers: FerryHeaders, for url: URL) {
        guard let target = try? RequestTarget(url: url), !target.origin.host.isEmpty else { return }
        store(parse(headers, from: target), isTrusted: target.origin.takesSecureCookies) {
            $0.replaceAll(with: $1, at: $2)
        }
    }

    /// Removes every cookie.
    public func removeAll() {
        change { store in
            defer { store = CookieStore(capacity: store.capacity) }
            return store.count > 0
        }
    }

    /// Removes the cookies for which `isRemoved` returns true.
    public func removeAll(where isRemoved: (FerryCookie) throws -> Bool) rethrows {
        let doomed: [FerryCookie] = try cookies.filter(isRemoved)
        change { store in
            for cookie in doomed { store.remove(cookie) }
            return !doomed.isEmpty
        }
    }

    var isEmpty: Bool { !hasCookies.load(ordering: .acquiring) }

    func cookies(for target: RequestTarget, owner: CookieOwner?) -> [FerryCookie] {
        store.withLock { $0.cookies(for: target, owner: owner, at: now) }
    }

    func parse(_ headers: FerryHeaders, from target: RequestTarget) -> [FerryCookie] {
        FerryCookie.all(in: headers, from: target, at: now())
    }

    /// - Parameter isTrusted: Whether they may replace secure cookies.
    /// - Parameter insert: Stores one, and returns whether that changed anything.
    func store(
        _ cookies: [FerryCookie], isTrusted: Bool,
        by insert: (inout CookieStore, FerryCookie, Date) -> Bool = { $0.insert($1, at: $2) }
    ) {
        let time: Date = now()
        change { store in
            var isChanged: Bool = false
            for cookie in cookies where isTrusted || !store.wouldShadowSecureCookie(cookie, at: time) {
                if insert(&store, cookie, time) { isChanged = true }
            }
            return isChanged
        }
    }

    private func change(_ body: (inout CookieStore) -> Bool) {
        let isChanged: Bool = store.withLock { store in
            defer { hasCookies.store(store.count > 0, ordering: .releasing) }
            return body(&store)
        }
        if isChanged { writer?.noteChange(in: self) }
    }
}
