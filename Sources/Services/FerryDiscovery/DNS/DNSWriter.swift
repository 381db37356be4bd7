/// Writes questions and records, with their names compressed.
struct DNSWriter {
    private(set) var bytes: [UInt8]
    /// By exact spelling, so that compression never changes a name's case.
    private var offsets: [ArraySlice<UInt8>: UInt16] = [:]

    init(header: [UInt16] = [0, 0, 0, 0, 0, 0]) { bytes = header.flatMap(\.networkBytes) }

    /// Writes all of `message` but its header.
    mutating func write(_ message: DNSMessage) {
        for question in message.questions { write(question.key, topBit: question.wantsUnicast) }
        for record in message.records {
            write(record.key, topBit: record.isUnique)
            bytes += UInt16(record.ttl >> 16).networkBytes + UInt16(record.ttl & 0xFFFF).networkBytes + [0, 0]
            let start: Int = bytes.count
            // An SRV target is not compressed, as legacy DNS clients require (RFC 6762 18.14).
            if case .pointer(let name) = record.content { write(name) } else { bytes += record.content.bytes }
            bytes.replaceSubrange((start - 2)..<start, with: UInt16(clamping: bytes.count - start).networkBytes)
        }
    }

    private mutating func write(_ key: DNSKey, topBit: Bool) {
        write(key.name)
        bytes += key.type.code.networkBytes + [topBit ? 0x80 : 0, 1]
    }

    private mutating func write(_ name: DNSName) {
        var rest: ArraySlice<UInt8> = name.wire[...]
        while let length = rest.first {
            if let offset = offsets[rest] {
                bytes += (0xC000 | offset).networkBytes
                return
            }
            if bytes.count < 0x4000 { offsets[rest] = UInt16(bytes.count) }
            bytes += rest.prefix(1 + Int(length))
            rest = rest.dropFirst(1 + Int(length))
        }
        bytes.append(0)
    }
}
