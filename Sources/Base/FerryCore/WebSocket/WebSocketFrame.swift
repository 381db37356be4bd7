import FerryPlatform

/// A frame for a client to send (RFC 6455 5.2).
package struct WebSocketFrame: Sendable {
    package enum Opcode: UInt8, Sendable {
        case continuation = 0
        case text = 1
        case binary = 2
        case close = 8
        case ping = 9
        case pong = 10

        package var isControl: Bool { rawValue >= 8 }
    }

    package static let controlPayloadLimit: Int = 125

    package let opcode: Opcode
    package let payload: Data
    package let isFinal: Bool
    /// Set on the first frame of a compressed message (RFC 7692 6).
    package let isCompressed: Bool

    package init(_ opcode: Opcode, _ payload: Data, isFinal: Bool = true, isCompressed: Bool = false) {
        self.opcode = opcode
        self.payload = payload
        self.isFinal = isFinal
        self.isCompressed = isCompressed
    }

    /// - Parameter code: Nil for a close that gives none.
    package init(closingWith code: Int?, reason: String) {
        self.init(.close, code.map { Data(Self.bigEndian($0, width: 2) + reason.utf8) } ?? Data())
    }

    /// - Parameter key: Must be unpredictable, and new for each frame.
    package func encoded(maskedWith key: UInt32) -> Data {
        var head: [UInt8] = [(isFinal ? 0x80 : 0) | (isCompressed ? 0x40 : 0) | opcode.rawValue]
        switch payload.count {
        case ..<126: head.append(0x80 | UInt8(payload.count))
        case ..<65536: head += [0x80 | 126] + Self.bigEndian(payload.count, width: 2)
        default: head += [0x80 | 127] + Self.bigEndian(payload.count, width: 8)
        }
        head += Self.bigEndian(Int(key), width: 4)
        var bytes = Data(capacity: head.count + payload.count)
        bytes.append(contentsOf: head)
        bytes.append(payload)
        bytes.withUnsafeMutableBytes { Self.mask($0, from: head.count, with: key) }
        return bytes
    }

    private static func bigEndian(_ value: Int, width: Int) -> [UInt8] {
        (0..<width).reversed().map { UInt8(truncatingIfNeeded: value >> (8 * $0)) }
    }

    private static func mask(_ bytes: UnsafeMutableRawBufferPointer, from start: Int, with key: UInt32) {
        let wide: UInt64 = (UInt64(key) << 32 | UInt64(key)).bigEndian
        var offset: Int = start
        while offset + 8 <= bytes.count {
            let word: UInt64 = bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self)
            bytes.storeBytes(of: word ^ wide, toByteOffset: offset, as: UInt64.self)
            offset += 8
        }
        for index in offset..<bytes.count {
            bytes[index] ^= UInt8(truncatingIfNeeded: key >> (24 - 8 * ((index - start) % 4)))
        }
    }
}
