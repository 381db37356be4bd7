import FerryCore

/// The records heard on each link, until they expire (RFC 6762 5.2 and 10).
struct RecordCache: Sendable {
    struct Place: Hashable, Sendable {
        let link: UInt32
        let content: DNSRecord.Content
    }

    struct Entry: Sendable {
        let record: DNSRecord
        let received: Uptime
        /// The family that it was last heard over.
        let isIPv6: Bool
        /// Increases in order of arrival, even for records with the same timestamp.
        let serial: Int
        var expiry: Uptime
        /// When to ask for it again, the soonest last.
        var refreshes: [Uptime]
        /// Whether it was withdrawn, replaced or doubted, and so is not to be named as a known answer.
        var isLeaving: Bool = false
        /// When another host last asked for it, since it was received.
        var missed: Uptime?

        var due: Uptime { refreshes.last ?? expiry }
    }

    private static let keptTypes: Set<DNSType> = [.a, .aaaa, .cname, .ptr, .srv, .txt]
    private static let longestLife: UInt32 = 86_400

    private let capacity: Int
    private var sets: [DNSKey: [Place: Entry]] = [:]
    /// When a question was last noted, for the keys that have records.
    private var questions: [DNSKey: [Link.Side: Uptime]] = [:]
    private var serial: Int = 0
    private var nextEviction = Uptime(nanoseconds: 0)
    private var changes: Set<DNSKey> = []
    /// Roughly the bytes in use.
    private(set) var size: Int = 0
    private(set) var deadline: Uptime = .never

    init(capacity: Int = 16 << 20) { self.capacity = capacity }

    subscript(key: DNSKey) -> [Place: Entry] { sets[key] ?? [:] }

    /// The keys whose records have changed since the last call.
    mutating func takeChanges() -> Set<DNSKey> {
        defer { changes = [] }
        return changes
    }

    /// Inserts one packet's records. Their refreshes are delayed by `spread` thousandths of their TTLs.
    mutating func insert(
        _ records: [DNSRecord], on side: Link.Side, spread: Int, now: Uptime, isWanted: (DNSKey) -> Bool
    ) {
        var flushed: Set<DNSKey> = []
        for record in records where Self.keptTypes.contains(record.content.type) {
            let (key, place): (DNSKey, Place) = (record.key, Place(link: side.link, content: record.content))
            guard record.ttl > 0 else {
                retire(place, of: key, at: now.after(.seconds(1)))
                continue
            }
            if sets[key]?[place] == nil {
                guard makeRoom(for: record, now: now, isWanted: isWanted) else { continue }
                size += Self.cost(record)
                changes.insert(key)
            } else if key.type == .txt || key.type == .srv, self[key].count > 1 {
                // The latest of several is the one that counts.
                changes.insert(key)
            }
            serial += 1
            let life = Int(min(record.ttl, Self.longestLife))
            let entry = Entry(
                record: record, received: now, isIPv6: side.isIPv6, serial: serial, expiry: now.after(.seconds(life)),
                refreshes: [950, 900, 850, 800].map { now.after(.milliseconds(life * ($0 + spread))) })
            sets[key, default: [:]][place] = entry
            deadline = min(deadline, entry.due)
            if record.isUnique { flushed.insert(key) }
        }
        // What came within the last second may be the first part of the same set.
        for key in flushed {
            for (place, entry) in self[key] where place.link == side.link && now - entry.received > .seconds(1) {
                retire(place, of: key, at: now.after(.seconds(1)))
            }
        }
    }

    /// Queries these records twice more, and drops those that are not confirmed (RFC 6762 10.4).
    mutating func doubt(_ key: DNSKey, now: Uptime) {
        for (place, entry) in self[key] where !entry.isLeaving {
            retire(place, of: key, at: now.after(.seconds(10)), refreshes: [4, 2, 0].map { now.after(.seconds($0)) })
        }
    }

    mutating func doubtAll(now: Uptime) {
        for key in sets.keys { doubt(key, now: now) }
    }

    /// Records another host's query. A record that is missing from the answers to two queries is dropped ten seconds
    /// later (RFC 6762 10.5).
    ///
    /// The answers may have reached every host but this one, and a PTR record might not be queried again for an hour.
    /// So a record that is still unconfirmed late in those ten seconds is due for a refresh.
    mutating func noteQuestion(_ key: DNSKey, known: Set<DNSRecord>, on side: Link.Side, spread: Int, now: Uptime) {
        // A responder answers once a second, so questions closer than that count as one.
        guard sets[key] != nil, questions[key]?[side].map({ now - $0 >= .milliseconds(900) }) ?? true else { return }
        questions[key, default: [:]][side] = now
        for (place, entry) in self[key] where place.link == side.link && entry.isIPv6 == side.isIPv6 {
            guard !entry.isLeaving, now - entry.received > .seconds(1), !known.contains(entry.record) else { continue }
            if let missed = entry.missed, now - missed <= .seconds(10) {
                let refreshes: [Uptime] = [8000, 6000].map { now.after(.milliseconds($0 + 50 * spread)) }
                retire(place, of: key, at: now.after(.seconds(10)), refreshes: refreshes)
            } else {
                sets[key]?[place]?.missed = now
            }
        }
    }

    mutating func keep(links: Set<UInt32>) { remove { place, _ in !links.contains(place.link) } }

    /// Drops what has expired, and returns the keys that it is time to ask for again.
    mutating func advance(to now: Uptime) -> Set<DNSKey> {
        guard deadline <= now else { return [] }
        remove { _, entry in entry.expiry <= now }
        var stale: Set<DNSKey> = []
        var next: Uptime = .never
        for (key, set) in sets {
            for (place, var entry) in set {
                if entry.due <= now {
                    entry.refreshes.removeAll { $0 <= now }
                    sets[key]?[place] = entry
                    stale.insert(key)
                }
                next = min(next, entry.due)
            }
        }
        // Each pass visits every record, so passes are at least 100 ms apart.
        deadline = max(next, now.after(.milliseconds(100)))
        return stale
    }

    /// The records with over half their TTL left, which a responder need not repeat (RFC 6762 7.1).
    func knownAnswers(to key: DNSKey, link: UInt32, now: Uptime) -> [DNSRecord] {
        self[key].compactMap { place, entry in
            let left: Duration = entry.expiry - now
            guard place.link == link, !entry.isLeaving, left > now - entry.received else { return nil }
            return entry.record.with(ttl: UInt32(clamping: left.components.seconds))
        }
    }

    private static func cost(_ record: DNSRecord) -> Int {
        400 + 2 * (record.name.wire.count + record.content.bytes.count)
    }

    private mutating func retire(_ place: Place, of key: DNSKey, at time: Uptime, refreshes: [Uptime] = []) {
        guard var entry = sets[key]?[place] else { return }
        let expiry: Uptime = min(entry.expiry, time)
        entry.expiry = expiry
        entry.refreshes = refreshes.filter { $0 < expiry }
        entry.isLeaving = true
        sets[key]?[place] = entry
        deadline = min(deadline, entry.due)
    }

    /// Unrequested records are evicted first, and may never use the last quarter of the capacity.
    private mutating func makeRoom(for record: DNSRecord, now: Uptime, isWanted: (DNSKey) -> Bool) -> Bool {
        let limit: Int = (isWanted(record.key) ? capacity : capacity / 4 * 3) - Self.cost(record)
        if size > limit, now >= nextEviction {
            nextEviction = now.after(.seconds(1))
            remove { _, entry in !isWanted(entry.record.key) }
        }
        return size <= limit
    }

    private mutating func remove(where isGone: (Place, Entry) -> Bool) {
        for (key, set) in sets {
            for (place, entry) in set where isGone(place, entry) {
                sets[key]?[place] = nil
                size -= Self.cost(entry.record)
                changes.insert(key)
            }
            if sets[key]?.isEmpty == true { (sets[key], questions[key]) = (nil, nil) }
        }
    }
}
