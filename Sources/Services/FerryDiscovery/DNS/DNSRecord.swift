import FerryCore

struct DNSType: Hashable, Sendable {
    static let a = DNSType(code: 1)
    static let cname = DNSType(code: 5)
    static let ptr = DNSType(code: 12)
    static let txt = DNSType(code: 16)
    static let aaaa = DNSType(code: 28)
    static let srv = DNSType(code: 33)
    static let nsec = DNSType(code: 47)
    static let any = DNSType(code: 255)

    let code: UInt16
}

/// A name and a type: what a question asks for, and what a set of records shares.
struct DNSKey: Hashable, Sendable {
    let name: DNSName
    let type: DNSType

    init(_ name: DNSName, _ type: DNSType) {
        self.name = name
        self.type = type
    }
}

struct DNSQuestion: Hashable, Sendable {
    var key: DNSKey
    var wantsUnicast: Bool = false
}

/// A record of the Internet class. Equality compares names and data, and ignores the TTL.
struct DNSRecord: Hashable, Sendable {
    enum Content: Hashable, Sendable {
        case address(FerryIPAddress)
        case alias(DNSName)
        case pointer(DNSName)
        case service(host: DNSName, port: UInt16, priority: UInt16 = 0, weight: UInt16 = 0)
        case text([UInt8])
        case other(DNSType, [UInt8])

        var type: DNSType {
            switch self {
            case .address(let address): address.isIPv6 ? .aaaa : .a
            case .alias: .cname
            case .pointer: .ptr
            case .service: .srv
            case .text: .txt
            case .other(let type, _): type
            }
        }

        /// As on the wire, uncompressed.
        var bytes: [UInt8] {
            switch self {
            case .address(let address): address.bytes
            case .alias(let name), .pointer(let name): name.wire + [0]
            case .service(let host, let port, let priority, let weight):
                [priority, weight, port].flatMap(\.networkBytes) + host.wire + [0]
            case .text(let bytes), .other(_, let bytes): bytes
            }
        }
    }

    var name: DNSName
    var content: Content
    /// In seconds. Zero marks a goodbye, which withdraws the record.
    var ttl: UInt32
    /// The cache-flush bit: its owner alone has records of this name and type.
    var isUnique: Bool = false

    var key: DNSKey { DNSKey(name, content.type) }

    static func == (left: DNSRecord, right: DNSRecord) -> Bool {
        left.name == right.name && left.content == right.content
    }

    func hash(into hasher: inout Hasher) {
        hasher.combine(name)
        hasher.combine(content)
    }

    func with(ttl: UInt32, isUnique: Bool = false) -> DNSRecord {
        DNSRecord(name: name, content: content, ttl: ttl, isUnique: isUnique)
    }
}

extension UInt16 {
    var networkBytes: [UInt8] { [UInt8(self >> 8), UInt8(self & 0xFF)] }
}
