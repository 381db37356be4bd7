/// The `%XX` escapes of RFC 3986 2.1.
///
/// Foundation's functions work on strings, and so cannot carry bytes that are not UTF-8, such as an FTP file's name.
package enum PercentEncoding {
    /// The bytes that need no escape in any part of a URL (RFC 3986 2.3).
    package static let unreserved = ByteSet(alphanumericsAnd: "-._~")

    /// Escapes every byte that is not in `allowed`, which must hold only ASCII. The digits are uppercase.
    ///
    /// - Parameter spaceAsPlus: Whether a space is written as "+", as in a form.
    package static func encode(_ bytes: some Sequence<UInt8>, allowing allowed: ByteSet, spaceAsPlus: Bool = false)
        -> String
    {
        var text: [UInt8] = []
        text.reserveCapacity(bytes.underestimatedCount)
        for byte in bytes {
            if allowed.contains(byte) {
                text.append(byte)
            } else if spaceAsPlus, byte == UInt8(ascii: " ") {
                text.append(UInt8(ascii: "+"))
            } else {
                text.append(UInt8(ascii: "%"))
                text.appendHexDigits(of: byte, uppercase: true)
            }
        }
        return String(decoding: text, as: UTF8.self)
    }

    /// The escape for one byte, for callers whose choice depends on where the byte stands.
    package static func escape(_ byte: UInt8) -> String { encode(CollectionOfOne(byte), allowing: .none) }

    /// Replaces each escape with its byte. A "%" that starts no escape is kept, and so is a "+".
    package static func decode(_ text: some Collection<UInt8>) -> [UInt8] {
        let bytes = Array(text)
        var decoded: [UInt8] = []
        var index: Int = 0
        while index < bytes.count {
            let escaped: UInt8? = escapedByte(in: bytes, at: index)
            decoded.append(escaped ?? bytes[index])
            index += escaped == nil ? 1 : 3
        }
        return decoded
    }

    /// The value of the escape that starts at `index`, or nil if none does.
    package static func escapedByte(in bytes: [UInt8], at index: Int) -> UInt8? {
        guard index < bytes.count - 2, bytes[index] == UInt8(ascii: "%"), let high = bytes[index + 1].hexValue,
            let low = bytes[index + 2].hexValue
        else { return nil }
        return high << 4 | low
    }
}
