import FerryCore
import FerryPlatform

/// A jar's cookies, filed by domain so that a request looks only at those of its host and the host's parents.
///
/// Each credential's cookies are filed apart, so the cost of a request does not grow with the number of users. It does
/// no I/O and reads no clock.
struct CookieStore {
    private struct Entry {
        var cookie: FerryCookie
        /// Both are readings of `ticks`, which, unlike the time, never ties or runs backwards.
        let creation: Int
        var lastUse: Int
    }

    private struct Key: Hashable {
        let domain: String
        let owner: CookieOwner?
    }

    private struct Site {
        var count: Int = 0
        var keys: Set<Key> = []
        /// For each name, how many secure cookies each domain has.
        var secureCounts: [[UInt8]: [Key: Int]] = [:]
    }

    let capacity: Int
    private var entries: [Key: [Entry]] = [:]
    /// The credentials that have cookies, by domain.
    private var owners: [String: Set<CookieOwner>] = [:]
    private var sites: [String: Site] = [:]
    private var ticks: Int = 0
    private(set) var count: Int = 0

    init(capacity: Int) { self.capacity = capacity }

    /// The cookies that have not expired, the oldest first.
    func all(at now: Date) -> [FerryCookie] {
        entries.values.joined().filter { !$0.cookie.isExpired(at: now) }.sorted { $0.creation < $1.creation }
            .map(\.cookie)
    }

    /// The credential that has cookies for `host`; nil if none has, or several have.
    private func soleOwner(ofCookiesFor host: String) -> CookieOwner? {
        guard !owners.isEmpty else { return nil }
        var found: Set<CookieOwner> = []
        for domain in sequence(first: host, next: CookieDomain.sharingParent) {
            found.formUnion(owners[domain, default: []].prefix(2))
        }
        return found.count == 1 ? found.first : nil
    }

    /// The cookies to send to `target`, in their order (RFC 6265bis 5.8.3): those of `owner`, and those of nobody.
    ///
    /// A request without a credential also gets those of the one that has signed in, but never a choice among several.
    mutating func cookies(for target: RequestTarget, owner: CookieOwner?, at time: () -> Date) -> [FerryCookie] {
        let host: String = target.origin.host
        let owners: [CookieOwner?] =
            (owner.map { [$0] } ?? [.anonymous, soleOwner(ofCookiesFor: host)].compactMap { $0 }) + [nil]
        var found: [Entry] = []
        for domain in sequence(first: host, next: CookieDomain.sharingParent) {
            for owner in owners {
                let entries: [Entry] = use(Key(domain: domain, owner: owner), for: target, at: time)
                found += entries.filter { entry in !found.contains { $0.cookie.hasIdentity(of: entry.cookie) } }
            }
        }
        guard found.count > 1 else { return found.map(\.cookie) }
        return found.sorted { ($1.cookie.path.utf8.count, $0.creation) < ($0.cookie.path.utf8.count, $1.creation) }
            .map(\.cookie)
    }

    private mutating func use(_ key: Key, for target: RequestTarget, at time: () -> Date) -> [Entry] {
        guard let index = entries.index(forKey: key) else { return [] }
        let (now, path, isHost): (Date, Substring, Bool) = (time(), target.path, key.domain == target.origin.host)
        var found: [Entry] = []
        ticks += 1
        for position in entries.values[index].indices {
            let cookie: FerryCookie = entries.values[index][position].cookie
            guard isHost || cookie.includesSubdomains, !cookie.isSecure || target.origin.takesSecureCookies,
                cookie.covers(path: path), !cookie.isExpired(at: now)
            else { continue }
            entries.values[index][position].lastUse = ticks
            found.append(entries.values[index][position])
        }
        return found
    }

    /// Whether a cookie from an insecure origin would replace or hide a secure one (RFC 6265bis 5.7).
    func wouldShadowSecureCookie(_ cookie: FerryCookie, at now: Date) -> Bool {
        guard let counts = sites[Self.site(of: cookie.domain)]?.secureCounts[cookie.nameBytes] else { return false }
        return counts.keys.contains { key in
            guard
                CookieDomain.host(key.domain, matches: cookie.domain)
                    || CookieDomain.host(cookie.domain, matches: key.domain)
            else { return false }
            return entries[key, default: []].lazy.map(\.cookie).contains {
                $0.isSecure && $0.nameBytes == cookie.nameBytes && $0.covers(path: cookie.path)
                    && !$0.isExpired(at: now)
            }
        }
    }

    /// Adds or replaces a valid cookie; one that has expired only removes. Returns whether anything changed.
    @discardableResult
    mutating func insert(_ cookie: FerryCookie, at now: Date) -> Bool {
        let key = Key(domain: cookie.domain, owner: cookie.owner)
        let old: Entry? = entries[key]?.first { $0.cookie.hasIdentity(of: cookie) }
        if let old { remove(from: key) { $0.creation == old.creation } }
        guard !cookie.isExpired(at: now) else { return old != nil }

        ticks += 1
        let creation: Int = old.flatMap { $0.cookie.isExpired(at: now) ? nil : $0.creation } ?? ticks
        entries[key, default: []].append(Entry(cookie: cookie, creation: creation, lastUse: ticks))
        if let owner = key.owner, owner != .anonymous { owners[key.domain, default: []].insert(owner) }
        let site: String = Self.site(of: cookie.domain)
        sites[site, default: Site()].keys.insert(key)
        tally(cookie, in: site, change: 1)

        if entries[key, default: []].count > CookieLimits.perDomain {
            evict(from: [key], keeping: CookieLimits.perDomain, sparingSecure: true, at: now)
        }
        // A tenth at a time, so that the search is not made again for each new cookie.
        if sites[site]?.count ?? 0 > CookieLimits.perSite {
            let keys: [Key] = Array(sites[site]?.keys ?? [])
            evict(from: keys, keeping: CookieLimits.perSite / 10 * 9, sparingSecure: true, at: now)
        }
        if count > capacity {
            evict(from: Array(entries.keys), keeping: capacity / 10 * 9, sparingSecure: false, at: now)
        }
        return old?.cookie != cookie
    }

    /// Stores a cookie that a server has set for `owner`, in place of the one that the request carried.
    mutating func accept(_ cookie: FerryCookie, for owner: CookieOwner, at now: Date) -> Bool {
        guard owner == .anonymous else {
            let removed: [Bool] = [nil, .anonymous].map { remove(cookie.owned(by: $0)) }
            return insert(cookie.owned(by: owner), at: now) || removed.contains(true)
        }
        // Signing out also ends the cookie that the request had from a credential. But a new value never replaces that
        // cookie, as it may be another user's login.
        let signsOut: Bool =
            cookie.isExpired(at: now) && remove(cookie.owned(by: soleOwner(ofCookiesFor: cookie.domain)))
        let isShared: Bool = remove(cookie.owned(by: nil))
        return insert(cookie.owned(by: isShared ? nil : owner), at: now) || isShared || signsOut
    }

    /// Adds a cookie from the program, in place of every credential's cookie with its name, domain and path.
    mutating func replaceAll(with cookie: FerryCookie, at now: Date) -> Bool {
        let others: [CookieOwner] = Array(owners[cookie.domain, default: []]) + [.anonymous]
        let removed: [Bool] = cookie.owner == nil ? others.map { remove(cookie.owned(by: $0)) } : []
        return insert(cookie, at: now) || removed.contains(true)
    }

    /// Returns whether it was there.
    @discardableResult
    mutating func remove(_ cookie: FerryCookie) -> Bool {
        let before: Int = count
        remove(from: Key(domain: cookie.domain, owner: cookie.owner)) { $0.cookie.hasIdentity(of: cookie) }
        return count < before
    }

    /// Removes the expired first, then the insecure if the secure are spared, and of equals the longest unused.
    private mutating func evict(from keys: [Key], keeping limit: Int, sparingSecure: Bool, at now: Date) {
        let ranked: [(rank: Int, lastUse: Int, creation: Int)] = keys.flatMap { key in
            entries[key, default: []].map { entry in
                let rank: Int = entry.cookie.isExpired(at: now) ? 0 : sparingSecure && entry.cookie.isSecure ? 2 : 1
                return (rank, entry.lastUse, entry.creation)
            }
        }
        let doomed = Set<Int>(ranked.sorted { $0 < $1 }.dropLast(limit).map(\.creation))
        for key in keys { remove(from: key) { doomed.contains($0.creation) } }
    }

    private mutating func remove(from key: Key, where isDoomed: (Entry) -> Bool) {
        guard let doomed = entries[key]?.filter(isDoomed), !doomed.isEmpty else { return }
        let site: String = Self.site(of: key.domain)
        entries[key]?.removeAll(where: isDoomed)
        for entry in doomed { tally(entry.cookie, in: site, change: -1) }
        guard entries[key]?.isEmpty == true else { return }
        entries[key] = nil
        if let owner = key.owner { owners[key.domain]?.remove(owner) }
        if owners[key.domain]?.isEmpty == true { owners[key.domain] = nil }
        sites[site]?.keys.remove(key)
        if sites[site]?.count == 0 { sites[site] = nil }
    }

    private mutating func tally(_ cookie: FerryCookie, in site: String, change: Int) {
        count += change
        sites[site]?.count += change
        guard cookie.isSecure else { return }
        let key = Key(domain: cookie.domain, owner: cookie.owner)
        let secure: Int = (sites[site]?.secureCounts[cookie.nameBytes]?[key] ?? 0) + change
        sites[site]?.secureCounts[cookie.nameBytes, default: [:]][key] = secure > 0 ? secure : nil
        if sites[site]?.secureCounts[cookie.nameBytes]?.isEmpty == true {
            sites[site]?.secureCounts[cookie.nameBytes] = nil
        }
    }

    private static func site(of domain: String) -> String { PublicSuffixList.system.site(of: domain) }
}
