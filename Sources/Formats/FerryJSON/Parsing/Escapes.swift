import FerryBytes

/// Reads the text of strings that the lexer has checked.
enum Escapes {

    /// What a backslash and `letter` stand for.
    static func byte(for letter: UInt8) -> UInt8? {
        switch letter {
        case .quote, .backslash, .slash: letter
        case UInt8(ascii: "n"): .lineFeed
        case UInt8(ascii: "t"): .tab
        case UInt8(ascii: "r"): .carriageReturn
        case UInt8(ascii: "b"): 0x08
        case UInt8(ascii: "f"): 0x0C
        default: nil
        }
    }

    /// Half of a surrogate pair, which JSON's grammar allows and a Swift string cannot hold, becomes U+FFFD.
    @inline(__always)
    static func text(of token: Token, in bytes: UnsafeRawBufferPointer) -> String {
        let content = UnsafeRawBufferPointer(rebasing: bytes[token.start &+ 1..<token.end &- 1])
        return token.kind == .string ? String(decoding: content, as: UTF8.self) : unescaped(content)
    }

    private static func unescaped(_ bytes: UnsafeRawBufferPointer) -> String {
        func unit(at index: Int) -> UInt32 {
            bytes[index + 2..<index + 6].reduce(0) { $0 << 4 | UInt32($1.hexValue ?? 0) }
        }

        // No escape is shorter than what it stands for.
        return String(unsafeUninitializedCapacity: bytes.count) { output in
            var (index, count): (Int, Int) = (0, 0)
            func put(_ byte: UInt8) {
                output[count] = byte
                count &+= 1
            }
            while index < bytes.count {
                if bytes[index] != .backslash {
                    put(bytes[index])
                    index &+= 1
                } else if let byte = byte(for: bytes[index &+ 1]) {
                    put(byte)
                    index &+= 2
                } else {
                    var scalar: Unicode.Scalar? = Unicode.Scalar(unit(at: index))
                    if scalar == nil, bytes[(index + 6)...].starts(with: "\\u".utf8) {
                        scalar = Unicode.Scalar(high: unit(at: index), low: unit(at: index + 6))
                        if scalar != nil { index += 6 }
                    }
                    for byte in (scalar ?? "\u{FFFD}").utf8 { put(byte) }
                    index += 6
                }
            }
            return count
        }

    }
}
