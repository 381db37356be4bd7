import FerryCore

extension DNSMessage {
    /// Nil if `bytes` are malformed. Questions and records of other classes are left out, and so is a record whose
    /// data is malformed, since its length still says where the next one starts.
    ///
    /// With `keepsPartialResponse`, a truncated response yields the records before the truncation. Each of those is
    /// complete, and in multicast DNS each is valid on its own.
    init?(bytes: [UInt8], keepsPartialResponse: Bool = false) {
        var reader = DNSReader(bytes: bytes)
        self.init()
        do {
            try reader.read(into: &self)
        } catch {
            guard keepsPartialResponse, flags.contains(.response), !records.isEmpty else { return nil }
        }
    }
}

private struct DNSReader {
    struct Malformed: Error {}

    let bytes: [UInt8]
    var position: Int = 0

    mutating func read(into message: inout DNSMessage) throws(Malformed) {
        message.id = try number()
        message.flags = DNSMessage.Flags(rawValue: try number())
        let counts: [UInt16] = [try number(), try number(), try number(), try number()]
        for _ in 0..<counts[0] {
            let key = DNSKey(try name(), DNSType(code: try number()))
            let recordClass: UInt16 = try number()
            guard [1, 255].contains(recordClass & 0x7FFF) else { continue }
            message.questions.append(DNSQuestion(key: key, wantsUnicast: recordClass >= 0x8000))
        }
        try read(counts[1], into: &message.answers)
        try read(counts[2], into: &message.authorities)
        try read(counts[3], into: &message.additionals)
    }

    private mutating func read(_ count: UInt16, into records: inout [DNSRecord]) throws(Malformed) {
        for _ in 0..<count {
            let (owner, type, recordClass): (DNSName, UInt16, UInt16) = (try name(), try number(), try number())
            let ttl: UInt32 = try UInt32(number()) << 16 | UInt32(number())
            let length = Int(try number())
            var data: DNSReader = self
            _ = try take(length)
            guard recordClass & 0x7FFF == 1, let content = try? data.content(DNSType(code: type), length: length),
                data.position == position
            else { continue }
            records.append(DNSRecord(name: owner, content: content, ttl: ttl, isUnique: recordClass >= 0x8000))
        }
    }

    private mutating func content(_ type: DNSType, length: Int) throws(Malformed) -> DNSRecord.Content {
        switch type {
        case .a, .aaaa:
            guard let address = FerryIPAddress(bytes: try take(type == .a ? 4 : 16)) else { throw Malformed() }
            return .address(address)
        case .cname: return .alias(try name())
        case .ptr: return .pointer(try name())
        case .srv:
            let (priority, weight, port): (UInt16, UInt16, UInt16) = (try number(), try number(), try number())
            return .service(host: try name(), port: port, priority: priority, weight: weight)
        // No bytes at all mean the same as one empty string (RFC 6763 6.1).
        case .txt: return .text(length == 0 ? [0] : Array(try take(length)))
        default: return .other(type, Array(try take(length)))
        }
    }

    private mutating func name() throws(Malformed) -> DNSName {
        var wire: [UInt8] = []
        var resume: Int?
        // A name has at most 128 labels, and needs no more pointers than that. This bound stops a pointer loop.
        for _ in 0..<256 {
            let length: UInt8 = try take(1).first ?? 0
            switch length {
            case 0:
                position = resume ?? position
                return DNSName(wire: wire)
            case 1...63:
                wire.append(length)
                wire += try take(Int(length))
                guard wire.count <= 255 else { throw Malformed() }
            case 0xC0...:
                let target: Int = Int(length & 0x3F) << 8 | Int(try take(1).first ?? 0)
                // It should point back, but other readers also follow one that points ahead.
                guard target < bytes.count else { throw Malformed() }
                resume = resume ?? position
                position = target
            default: throw Malformed()
            }
        }
        throw Malformed()
    }

    private mutating func number() throws(Malformed) -> UInt16 {
        _ = try take(2)
        return UInt16(bytes[position - 2]) << 8 | UInt16(bytes[position - 1])
    }

    private mutating func take(_ count: Int) throws(Malformed) -> ArraySlice<UInt8> {
        guard count <= bytes.count - position else { throw Malformed() }
        position += count
        return bytes[(position - count)..<position]
    }
}
