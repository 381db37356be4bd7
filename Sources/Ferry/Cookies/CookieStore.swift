import FerryCore
import FoundationEssentials

/// A jar's cookies, filed by domain so that a request looks only at those of its host and the host's parents.
///
/// It does no I/O and reads no clock.
struct CookieStore {
    private struct Entry {
        var cookie: FerryCookie
        /// Both are readings of `ticks`, which, unlike the time, never ties or runs backwards.
        let creation: Int
        var lastUse: Int
    }

    private struct Site {
        var count: Int = 0
        var domains: Set<String> = []
        /// For each name, how many secure cookies each domain has.
        var secureCounts: [[UInt8]: [String: Int]] = [:]
    }

    let capacity: Int
    private var entries: [String: [Entry]] = [:]
    private var sites: [String: Site] = [:]
    private var ticks: Int = 0
    private(set) var count: Int = 0

    init(capacity: Int) { self.capacity = capacity }

    /// The cookies that have not expired, the oldest first.
    func all(at now: Date) -> [FerryCookie] {
        entries.values.joined().filter { !$0.cookie.isExpired(at: now) }.sorted { $0.creation < $1.creation }
            .map(\.cookie)
    }

    /// The cookies to send to `target`, in their order (RFC 6265bis 5.8.3).
    mutating func cookies(for target: RequestTarget, at time: () -> Date) -> [FerryCookie] {
        var found: [Entry] = []
        var domain: String? = target.origin.host
        var isHost: Bool = true
        while let name = domain {
            if let index = entries.index(forKey: name) {
                let (now, path): (Date, Substring) = (time(), target.path)
                ticks += 1
                for position in entries.values[index].indices {
                    let cookie: FerryCookie = entries.values[index][position].cookie
                    guard isHost || cookie.includesSubdomains, target.origin.isSecure || !cookie.isSecure,
                        cookie.covers(path: path), !cookie.isExpired(at: now)
                    else { continue }
                    entries.values[index][position].lastUse = ticks
                    found.append(entries.values[index][position])
                }
            }
            (domain, isHost) = (CookieDomain.sharingParent(of: name), false)
        }
        guard found.count > 1 else { return found.map(\.cookie) }
        return found.sorted { ($1.cookie.path.utf8.count, $0.creation) < ($0.cookie.path.utf8.count, $1.creation) }
            .map(\.cookie)
    }

    /// Whether a cookie from an insecure origin would replace or hide a secure one (RFC 6265bis 5.7).
    func wouldShadowSecureCookie(_ cookie: FerryCookie, at now: Date) -> Bool {
        guard let domains = sites[Self.site(of: cookie.domain)]?.secureCounts[cookie.nameBytes] else { return false }
        return domains.keys.contains { domain in
            guard CookieDomain.host(domain, matches: cookie.domain) || CookieDomain.host(cookie.domain, matches: domain)
            else { return false }
            return entries[domain, default: []].lazy.map(\.cookie).contains {
                $0.isSecure && $0.nameBytes == cookie.nameBytes && $0.covers(path: cookie.path)
                    && !$0.isExpired(at: now)
            }
        }
    }

    /// Adds or replaces a valid cookie; one that has expired only removes. Returns whether anything changed.
    @discardableResult
    mutating func insert(_ cookie: FerryCookie, at now: Date) -> Bool {
        let old: Entry? = entries[cookie.domain]?.first { $0.cookie.hasIdentity(of: cookie) }
        if let old { remove(from: cookie.domain) { $0.creation == old.creation } }
        guard !cookie.isExpired(at: now) else { return old != nil }

        ticks += 1
        let creation: Int = old.flatMap { $0.cookie.isExpired(at: now) ? nil : $0.creation } ?? ticks
        entries[cookie.domain, default: []].append(Entry(cookie: cookie, creation: creation, lastUse: ticks))
        let site: String = Self.site(of: cookie.domain)
        sites[site, default: Site()].domains.insert(cookie.domain)
        tally(cookie, in: site, change: 1)

        if entries[cookie.domain, default: []].count > CookieLimits.perDomain {
            evict(from: [cookie.domain], keeping: CookieLimits.perDomain, sparingSecure: true, at: now)
        }
        // A tenth at a time, so that the search is not made again for each new cookie.
        if sites[site]?.count ?? 0 > CookieLimits.perSite {
            let domains: [String] = Array(sites[site]?.domains ?? [])
            evict(from: domains, keeping: CookieLimits.perSite / 10 * 9, sparingSecure: true, at: now)
        }
        if count > capacity {
            evict(from: Array(entries.keys), keeping: capacity / 10 * 9, sparingSecure: false, at: now)
        }
        return old?.cookie != cookie
    }

    mutating func remove(_ cookie: FerryCookie) { remove(from: cookie.domain) { $0.cookie.hasIdentity(of: cookie) } }

    /// Removes the expired first, then the insecure if the secure are spared, and of equals the longest unused.
    private mutating func evict(from domains: [String], keeping limit: Int, sparingSecure: Bool, at now: Date) {
        let ranked: [(rank: Int, lastUse: Int, creation: Int)] = domains.flatMap { domain in
            entries[domain, default: []].map { entry in
                let rank: Int = entry.cookie.isExpired(at: now) ? 0 : sparingSecure && entry.cookie.isSecure ? 2 : 1
                return (rank, entry.lastUse, entry.creation)
            }
        }
        let doomed: Set<Int> = Set(ranked.sorted { $0 < $1 }.dropLast(limit).map(\.creation))
        for domain in domains { remove(from: domain) { doomed.contains($0.creation) } }
    }

    private mutating func remove(from domain: String, where isDoomed: (Entry) -> Bool) {
        guard let doomed = entries[domain]?.filter(isDoomed), !doomed.isEmpty else { return }
        let site: String = Self.site(of: domain)
        entries[domain]?.removeAll(where: isDoomed)
        for entry in doomed { tally(entry.cookie, in: site, change: -1) }
        guard entries[domain]?.isEmpty == true else { return }
        entries[domain] = nil
        sites[site]?.domains.remove(domain)
        if sites[site]?.count == 0 { sites[site] = nil }
    }

    private mutating func tally(_ cookie: FerryCookie, in site: String, change: Int) {
        count += change
        sites[site]?.count += change
        guard cookie.isSecure else { return }
        let secure: Int = (sites[site]?.secureCounts[cookie.nameBytes]?[cookie.domain] ?? 0) + change
        sites[site]?.secureCounts[cookie.nameBytes, default: [:]][cookie.domain] = secure > 0 ? secure : nil
        if sites[site]?.secureCounts[cookie.nameBytes]?.isEmpty == true {
            sites[site]?.secureCounts[cookie.nameBytes] = nil
        }
    }

    private static func site(of domain: String) -> String { PublicSuffixList.system.site(of: domain) }
}
