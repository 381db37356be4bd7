/// One message of netlink(7). The numbers in this folder are the kernel's ABI, from `linux/rtnetlink.h` and related
/// headers.
package struct NetlinkMessage {
    enum Kind {
        static let error: UInt16 = 2
        static let done: UInt16 = 3
        static let getLink: UInt16 = 18
        static let getAddress: UInt16 = 22
        static let getRoute: UInt16 = 26
        /// From `RTM_NEWLINK` to `RTM_GETADDR`.
        static let aboutInterfaces: ClosedRange<UInt16> = 16...22
    }

    enum Flag {
        static let request: UInt16 = 0x1
        static let multipart: UInt16 = 0x2
        static let dumpInterrupted: UInt16 = 0x10
        static let dump: UInt16 = 0x300
    }

    private static let headerSize: Int = 16

    var kind: UInt16
    var flags: UInt16
    var sequence: UInt32 = 0
    var payload: ArraySlice<UInt8>

    /// The messages in a datagram, up to the first that is cut short.
    package static func split(_ datagram: ArraySlice<UInt8>) -> [NetlinkMessage] {
        var messages: [NetlinkMessage] = []
        var rest: ArraySlice<UInt8> = datagram
        while let length = rest.number(UInt32.self, at: 0), length >= headerSize, length <= rest.count,
            let kind = rest.number(UInt16.self, at: 4), let flags = rest.number(UInt16.self, at: 6),
            let sequence = rest.number(UInt32.self, at: 8)
        {
            let payload: ArraySlice<UInt8> = rest.prefix(Int(length)).dropFirst(headerSize)
            messages.append(NetlinkMessage(kind: kind, flags: flags, sequence: sequence, payload: payload))
            rest = rest.dropFirst((Int(length) + 3) & ~3)
        }
        return messages
    }

    /// An attribute whose value is a multiple of four bytes long.
    static func attribute(_ type: UInt16, _ value: [UInt8]) -> [UInt8] {
        UInt16(4 + value.count).nativeBytes + type.nativeBytes + value
    }

    var bytes: [UInt8] {
        let header: [[UInt8]] = [
            UInt32(Self.headerSize + payload.count).nativeBytes, kind.nativeBytes, flags.nativeBytes,
            sequence.nativeBytes, [0, 0, 0, 0],
        ]
        return Array(header.joined()) + payload
    }
}

extension ArraySlice<UInt8> {
    /// An integer in the machine's byte order; nil past the end.
    func number<Number: FixedWidthInteger & BitwiseCopyable>(_ type: Number.Type, at offset: Int = 0) -> Number? {
        guard offset + MemoryLayout<Number>.size <= count else { return nil }
        return withUnsafeBytes { $0.loadUnaligned(fromByteOffset: offset, as: Number.self) }
    }

    /// The attributes that follow a fixed part of `offset` bytes, by type.
    func attributes(after offset: Int) -> [UInt16: ArraySlice<UInt8>] {
        var found: [UInt16: ArraySlice<UInt8>] = [:]
        var rest: ArraySlice<UInt8> = dropFirst(offset)
        while let length = rest.number(UInt16.self), length >= 4, length <= rest.count,
            let type = rest.number(UInt16.self, at: 2)
        {
            found[type & 0x3FFF] = rest.prefix(Int(length)).dropFirst(4)
            rest = rest.dropFirst((Int(length) + 3) & ~3)
        }
        return found
    }

    var nulTerminatedText: String { String(decoding: prefix { $0 != 0 }, as: UTF8.self) }
}

extension FixedWidthInteger {
    var nativeBytes: [UInt8] { withUnsafeBytes(of: self) { Array($0) } }
}
