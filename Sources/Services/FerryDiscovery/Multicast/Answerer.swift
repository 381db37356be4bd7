import FerryCore
import FerrySockets

/// Decides which answers the responder sends on one link, and when (RFC 6762 6 and 7).
struct Answerer: Sendable {
    private struct Pending: Sendable {
        var due: Uptime
        /// The hosts that asked, and may still list it as a known answer. Nil if it cannot be suppressed.
        var askers: Set<FerryIPAddress>?
    }

    private static let pace: Duration = .seconds(1)
    /// For defending a name against a probe.
    private static let urgentPace: Duration = .milliseconds(250)
    private static let unicastsPerSecond: Int = 200

    var link: Link
    private(set) var deadline: Uptime = .never
    private var jitter: Jitter
    private var zone = Zone()
    /// What each claim has announced. It is in the zone unless the claim is probing again.
    private var holdings: [Responder.ID: (records: [DNSRecord], isInZone: Bool)] = [:]
    private var pending: [DNSRecord: Pending] = [:]
    private var goodbyes: Set<DNSRecord> = []
    private var lastMulticast: [DNSRecord: Uptime] = [:]
    private var unicasts: (count: Int, until: Uptime) = (0, Uptime(nanoseconds: 0))

    init(link: Link, jitter: Jitter) {
        self.link = link
        self.jitter = jitter
    }

    // MARK: Claims

    mutating func set(_ records: [DNSRecord], of id: Responder.ID, sayingGoodbye: Bool, now: Uptime) {
        zone.add(records)
        remove(id, sayingGoodbye: { _ in sayingGoodbye }, now: now)
        holdings[id] = (records, true)
        goodbyes.subtract(records)
    }

    mutating func suspend(_ id: Responder.ID) {
        guard let holding = holdings[id], holding.isInZone else { return }
        for record in holding.records where record.isUnique {
            for denial in zone.answers(to: DNSKey(record.name, .nsec)) { lastMulticast[denial] = nil }
        }
        zone.remove(holding.records)
        holdings[id]?.isInZone = false
    }

    mutating func remove(_ id: Responder.ID, sayingGoodbye: (DNSRecord) -> Bool = { _ in false }, now: Uptime) {
        suspend(id)
        for record in holdings.removeValue(forKey: id)?.records ?? [] where zone.own(record) == nil {
            lastMulticast[record] = nil
            guard sayingGoodbye(record) else { continue }
            goodbyes.insert(record)
            deadline = min(deadline, now)
        }
    }

    mutating func announce(_ id: Responder.ID, now: Uptime) {
        for record in holdings[id]?.records ?? [] where !wasSent(record, within: Self.pace, of: now) {
            queue(record, at: now)
        }
    }

    // MARK: Events

    /// Returns the answers that go by unicast.
    mutating func receive(_ arrival: Arrival, now: Uptime) -> [Departure] {
        let query: DNSMessage = arrival.message
        guard !query.flags.contains(.response) else {
            overhear(query.answers + query.additionals, now: now)
            return []
        }
        let known: [DNSRecord: UInt32] = Dictionary(query.answers.map { ($0, $0.ttl) }, uniquingKeysWith: max)
        func isKnown(_ record: DNSRecord) -> Bool { known[record].map { $0 >= record.ttl / 2 } ?? false }
        let asker: FerryIPAddress = arrival.source.address
        let isTruncated: Bool = query.flags.contains(.truncated)
        let later: Uptime = now.after(jitter.milliseconds(isTruncated ? 400...500 : 20...120))
        if isTruncated, query.questions.isEmpty {
            // More known answers will follow (RFC 6762 7.2).
            for (record, entry) in pending where entry.askers == [asker] { pending[record]?.due = later }
        }
        for record in known.keys where zone.own(record).map(isKnown) == true {
            pending[record]?.askers?.remove(asker)
            if pending[record]?.askers?.isEmpty == true { pending[record] = nil }
        }

        // On this machine's shared port, a unicast answer could reach another program than the one that asked.
        let takesUnicast: Bool = link.isNeighbour(asker) && !link.holds(asker) && !isTruncated
        let probed = Set<DNSName>(query.authorities.map(\.name))
        // A delay is needed only if other hosts may answer too.
        let isAlone: Bool = !isTruncated && query.questions.allSatisfy(isOursAlone)
        var direct: Set<DNSRecord> = []
        for question in Set(query.questions) {
            for record in zone.answers(to: question.key) where !isKnown(record) {
                if arrival.isPlain {
                    direct.insert(record)
                } else if probed.contains(record.name) {
                    if question.wantsUnicast, takesUnicast { direct.insert(record) }
                    queue(record, keeping: Self.urgentPace, now: now)
                } else if question.wantsUnicast, takesUnicast,
                    wasSent(record, within: .seconds(record.ttl / 4), of: now)
                {
                    direct.insert(record)
                } else if !wasSent(record, within: Self.pace, of: now) {
                    queue(record, at: isAlone ? now : later, for: asker)
                }
            }
        }
        return direct.isEmpty ? [] : reply(with: Set(direct.flatMap(zone.set)), to: arrival, now: now)
    }

    mutating func advance(to now: Uptime) -> [Departure] {
        guard deadline <= now else { return [] }
        let due = Set<DNSRecord>(
            pending.filter { $1.due <= now }.keys.filter { zone.own($0) != nil || zone.answers(to: $0.key) == [$0] }
                .flatMap(zone.set))
        pending = pending.filter { $1.due > now }
        deadline = pending.values.map(\.due).min() ?? .never

        var packer = Packer(size: link.packetSize, flags: .answer)
        for record in goodbyes { packer.add(DNSMessage(answers: [record.with(ttl: 0)])) }
        goodbyes = []
        for set in Dictionary(grouping: due, by: \.key).values {
            for part in set[0].isUnique ? [set] : set.map({ [$0] }) {
                let extra: Set<DNSRecord> = Set(part.flatMap(zone.additionals))
                    .filter { !due.contains($0) && !wasSent($0, within: Self.pace, of: now) }
                packer.add(DNSMessage(answers: part, additionals: Array(extra)))
            }
        }
        for record in packer.messages.flatMap(\.records) where record.ttl > 0 {
            (lastMulticast[record], pending[record]) = (now, nil)
        }
        return packer.messages.map { Departure(message: $0, link: link.index) }
    }

    // MARK: Answers

    private func isOursAlone(_ question: DNSQuestion) -> Bool {
        question.key.type != .ptr && zone.answers(to: question.key).first?.isUnique == true
    }

    private func wasSent(_ record: DNSRecord, within span: Duration, of now: Uptime) -> Bool {
        lastMulticast[record].map { now - $0 < span } ?? false
    }

    private mutating func queue(_ record: DNSRecord, at time: Uptime, for asker: FerryIPAddress? = nil) {
        var entry: Pending = pending[record] ?? Pending(due: time, askers: [])
        entry.due = min(entry.due, time)
        if let asker, entry.askers?.count ?? 0 < 8 { entry.askers?.insert(asker) } else { entry.askers = nil }
        pending[record] = entry
        deadline = min(deadline, time)
    }

    private mutating func queue(_ record: DNSRecord, keeping pace: Duration, now: Uptime) {
        queue(record, at: max(now, lastMulticast[record]?.after(pace) ?? now))
    }

    /// Duplicate answer suppression: another host's copy replaces ours, unless it would shorten the TTL (RFC 6762 6.6
    /// and 7.4).
    private mutating func overhear(_ records: [DNSRecord], now: Uptime) {
        for record in records {
            guard let own = zone.own(record) else {
                // Our own record from another interface on this network flushes this interface's records (RFC 6762 14).
                guard record.isUnique, record.ttl > 0 else { continue }
                for own in zone.answers(to: record.key)
                where own.isUnique && own.key == record.key && own.key.type != .nsec {
                    if !wasSent(own, within: Self.pace, of: now) { queue(own, at: now) }
                }
                continue
            }
            if record.ttl < own.ttl / 2 {
                queue(own, keeping: Self.pace, now: now)
            } else if record.ttl >= own.ttl, pending[own]?.askers != nil {
                pending[own] = nil
            }
        }
    }

    private mutating func reply(with answers: Set<DNSRecord>, to arrival: Arrival, now: Uptime) -> [Departure] {
        if now >= unicasts.until { unicasts = (0, now.after(.seconds(1))) }
        guard unicasts.count < Self.unicastsPerSecond else { return [] }
        // A plain DNS client gets its question back, short lifetimes, no flush bit and one packet (RFC 6762 6.7).
        let isLegacy: Bool = arrival.source.port != Link.port
        func dress(_ record: DNSRecord) -> DNSRecord { isLegacy ? record.with(ttl: min(record.ttl, 10)) : record }
        var packer = Packer(size: isLegacy ? 512 : link.packetSize, flags: .answer)
        if isLegacy { packer.add(DNSMessage(questions: arrival.message.questions)) }
        for record in answers {
            let extra: [DNSRecord] = zone.additionals(for: record).filter { !answers.contains($0) }
            packer.add(DNSMessage(answers: [dress(record)], additionals: extra.map(dress)))
        }
        var messages: [DNSMessage] = packer.messages
        if isLegacy, messages.count > 1 {
            // The client cannot retry over TCP, so it gets at least one answer, however large.
            if messages[0].answers.isEmpty { messages[0].answers = messages[1].answers }
            if messages[0].answers.count < answers.count { messages[0].flags.insert(.truncated) }
            messages = [messages[0]]
        }
        unicasts.count += messages.count
        return messages.indices.map {
            messages[$0].id = arrival.message.id
            return Departure(
                message: messages[$0], link: link.index, destination: arrival.source, source: arrival.target)
        }
    }
}
