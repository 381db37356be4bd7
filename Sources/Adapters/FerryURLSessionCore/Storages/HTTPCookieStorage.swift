import Ferry
import Foundation
import Synchronization

/// A cookie storage. The shared storages save persistent cookies in a file that only this user can read.
///
/// It replaces Foundation's storage, which on Linux loses `Secure` and `HttpOnly` when the program restarts.
open class HTTPCookieStorage: NSObject, @unchecked Sendable {
    private struct Key: Hashable {
        let domain: String
        let path: String
        let name: String

        init(_ cookie: HTTPCookie) {
            domain = cookie.domain.lowercased()
            path = cookie.path
            name = cookie.name
        }
    }

    private static let named = Mutex<[String: HTTPCookieStorage]>([:])

    /// The storage of `URLSession.shared` and of the default configuration.
    open class var shared: HTTPCookieStorage { sharedCookieStorage(forGroupContainerIdentifier: "shared") }

    /// The storage with this name, which has a file of its own.
    open class func sharedCookieStorage(forGroupContainerIdentifier identifier: String) -> HTTPCookieStorage {
        named.withLock { storages in
            let storage: HTTPCookieStorage =
                storages[identifier] ?? HTTPCookieStorage(file: CookieArchive(name: identifier))
            storages[identifier] = storage
            return storage
        }
    }

    private let stored: Mutex<[Key: DatedCookie]>
    private let policy = Mutex<HTTPCookie.AcceptPolicy>(.always)
    /// Its lock is held while saving, so that an older state never replaces a newer one.
    private let file: Mutex<CookieArchive?>

    /// Makes an empty storage that has no file.
    public override init() {
        stored = Mutex([:])
        file = Mutex(nil)
    }

    private init(file: CookieArchive) {
        let cookies: [DatedCookie]? = file.load()
        stored = Mutex(Dictionary((cookies ?? []).map { (Key($0.cookie), $0) }) { $1 })
        self.file = Mutex(cookies == nil ? nil : file)
    }

    /// Which cookies ``setCookie(_:)`` and ``setCookies(_:for:mainDocumentURL:)`` accept.
    open var cookieAcceptPolicy: HTTPCookie.AcceptPolicy {
        get { policy.withLock { $0 } }
        set { policy.withLock { $0 = newValue } }
    }

    /// Every cookie that has not expired.
    open var cookies: [HTTPCookie]? { unexpired { _ in true }.map(\.cookie) }

    /// The cookies for the URL's host, oldest first. A session also checks their path and `Secure` before sending them.
    open func cookies(for url: URL) -> [HTTPCookie]? {
        guard let host = url.host?.lowercased() else { return nil }
        return unexpired { $0.matches(host: host) }.map(\.cookie)
    }

    /// Every cookie, in the order that the descriptors give.
    open func sortedCookies(using sortOrder: [NSSortDescriptor]) -> [HTTPCookie] {
        NSArray(array: cookies ?? []).sortedArray(using: sortOrder).compactMap { $0 as? HTTPCookie }
    }

    /// Stores a cookie in place of any with the same name, domain and path.
    open func setCookie(_ cookie: HTTPCookie) {
        guard cookieAcceptPolicy != .never else { return }
        let replaced: HTTPCookie? = stored.withLock { stored in
            stored = stored.filter { !$0.value.cookie.hasExpired }
            return stored.updateValue(DatedCookie(cookie: cookie, created: Date()), forKey: Key(cookie))?.cookie
        }
        if cookie.isLasting || replaced?.isLasting == true { save() }
    }

    /// Stores those of the cookies that are for the URL's host, if the policy allows.
    open func setCookies(_ cookies: [HTTPCookie], for url: URL?, mainDocumentURL: URL?) {
        guard let host = url?.host?.lowercased() else { return }
        if cookieAcceptPolicy == .onlyFromMainDocumentDomain, let mainDocumentURL {
            let page: String? = mainDocumentURL.host?.lowercased()
            guard page.map(PublicSuffixList.system.site) == PublicSuffixList.system.site(of: host) else { return }
        }
        for cookie in cookies where cookie.matches(host: host) { setCookie(cookie) }
    }

    /// Removes the cookie that has this one's name, domain and path.
    open func deleteCookie(_ cookie: HTTPCookie) {
        if stored.withLock({ $0.removeValue(forKey: Key(cookie)) })?.cookie.isLasting == true { save() }
    }

    /// Removes the cookies that were stored after `date`.
    open func removeCookies(since date: Date) {
        stored.withLock { $0 = $0.filter { $0.value.created <= date } }
        save()
    }

    private func unexpired(where isWanted: (HTTPCookie) -> Bool) -> [DatedCookie] {
        stored.withLock { Array($0.values) }.filter { isWanted($0.cookie) && !$0.cookie.hasExpired }
            .sorted { ($0.created, $0.cookie.name) < ($1.created, $1.cookie.name) }
    }

    private func save() { file.withLock { $0?.save(unexpired(where: \.isLasting)) } }
}

/// A cookie and when it was stored. The date is separate because a saved one cannot be set on an `HTTPCookie`.
struct DatedCookie {
    let cookie: HTTPCookie
    let created: Date
}

extension HTTPCookie {

    fileprivate var hasExpired: Bool { expiresDate.map { $0 <= Date() } ?? false }
    fileprivate var isLasting: Bool { expiresDate != nil && !isSessionOnly }

    /// A leading dot in the domain extends the cookie to its subdomains.
    fileprivate func matches(host: String) -> Bool {
        let domain: String = domain.lowercased()
        return domain.hasPrefix(".") ? ("." + host).hasSuffix(domain) : host == domain
    }
}

extension HTTPCookiePropertyKey {
    static let created = HTTPCookiePropertyKey("Created")
    static let httpOnly = HTTPCookiePropertyKey("HttpOnly")
}
