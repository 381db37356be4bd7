import FerryCore

extension DNSMessage {
    /// Nil if `bytes` are malformed. Questions and records of other classes are left out.
    init?(bytes: [UInt8]) {
        var reader: DNSReader = DNSReader(bytes: bytes)
        guard let message = try? reader.message() else { return nil }
        self = message
    }
}

private struct DNSReader {
    struct Malformed: Error {}

    let bytes: [UInt8]
    var position: Int = 0

    mutating func message() throws(Malformed) -> DNSMessage {
        var message: DNSMessage = DNSMessage(id: try number(), flags: DNSMessage.Flags(rawValue: try number()))
        let counts: [UInt16] = [try number(), try number(), try number(), try number()]
        for _ in 0..<counts[0] {
            let key: DNSKey = DNSKey(try name(), DNSType(code: try number()))
            let recordClass: UInt16 = try number()
            guard [1, 255].contains(recordClass & 0x7FFF) else { continue }
            message.questions.append(DNSQuestion(key: key, wantsUnicast: recordClass >= 0x8000))
        }
        message.answers = try records(counts[1])
        message.authorities = try records(counts[2])
        message.additionals = try records(counts[3])
        return message
    }

    private mutating func records(_ count: UInt16) throws(Malformed) -> [DNSRecord] {
        var records: [DNSRecord] = []
        for _ in 0..<count {
            let (owner, type, recordClass): (DNSName, UInt16, UInt16) = (try name(), try number(), try number())
            let ttl: UInt32 = try UInt32(number()) << 16 | UInt32(number())
            let length: Int = Int(try number())
            guard recordClass & 0x7FFF == 1 else {
                _ = try take(length)
                continue
            }
            let end: Int = position + length
            let content: DNSRecord.Content = try content(DNSType(code: type), length: length)
            guard position == end else { throw Malformed() }
            records.append(DNSRecord(name: owner, content: content, ttl: ttl, isUnique: recordClass >= 0x8000))
        }
        return records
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
        // A name has at most 128 labels, and needs no more pointers than that. So a loop ends here.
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
                guard target < position - 2 else { throw Malformed() }
                (resume, position) = (resume ?? position, target)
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
