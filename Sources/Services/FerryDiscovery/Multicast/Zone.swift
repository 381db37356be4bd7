/// The records used to answer queries on one link. Several claims may share a record.
struct Zone: Sendable {
    private var records: [DNSName: [DNSRecord: Int]] = [:]

    /// Our own copy of `record`, with its full lifetime.
    func own(_ record: DNSRecord) -> DNSRecord? {
        records[record.name].flatMap { set in set.index(forKey: record).map { set[$0].key } }
    }

    mutating func add(_ new: [DNSRecord]) {
        for record in new { records[record.name, default: [:]][record, default: 0] += 1 }
    }

    mutating func remove(_ old: [DNSRecord]) {
        for record in old {
            let count: Int = records[record.name]?[record] ?? 0
            records[record.name]?[record] = count > 1 ? count - 1 : nil
            if records[record.name]?.isEmpty == true { records[record.name] = nil }
        }
    }

    /// The requested records. If there are none and the name is unique to us, the NSEC record (RFC 6762 6.1).
    func answers(to key: DNSKey) -> [DNSRecord] {
        let all: [DNSRecord] = records[key.name].map { Array($0.keys) } ?? []
        let found: [DNSRecord] = all.filter { key.type == .any || $0.content.type == key.type }
        guard found.isEmpty, all.contains(where: \.isUnique) else { return found }
        let codes: [Int] = all.map { Int($0.content.type.code) }
        var bitmap: [UInt8] = Array(repeating: 0, count: (codes.max() ?? 0) / 8 + 1)
        for code in codes { bitmap[code / 8] |= 0x80 >> UInt8(code % 8) }
        let bytes: [UInt8] = key.name.wire + [0, 0, UInt8(bitmap.count)] + bitmap
        return [DNSRecord(name: key.name, content: .other(.nsec, bytes), ttl: 120, isUnique: true)]
    }

    /// `record` and those that must be sent with it, because caches treat part of a unique set as the whole set
    /// (RFC 6762 10.2).
    func set(of record: DNSRecord) -> [DNSRecord] { record.isUnique ? answers(to: record.key) : [record] }

    /// The records that a recipient of `record` would ask for next (RFC 6763 12).
    func additionals(for record: DNSRecord) -> [DNSRecord] {
        switch record.content {
        case .pointer(let name):
            let own: [DNSRecord] = answers(to: DNSKey(name, .srv)) + answers(to: DNSKey(name, .txt))
            return own + own.flatMap(additionals)
        case .service(let host, _, _, _): return answers(to: DNSKey(host, .a)) + answers(to: DNSKey(host, .aaaa))
        case .address(let address): return answers(to: DNSKey(record.name, address.isIPv6 ? .a : .aaaa))
        default: return []
        }
    }
}
