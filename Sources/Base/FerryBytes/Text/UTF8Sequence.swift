/// What the bytes at some place in UTF-8 text amount to (RFC 3629 section 4).
package enum UTF8Sequence: Equatable {
    case valid(length: Int)
    /// Valid so far, but the bytes end too soon.
    case incomplete
    case invalid

    package init(at index: Int, in bytes: UnsafeRawBufferPointer) {
        let first: UInt8 = bytes[index]
        guard first >= 0xC2, first <= 0xF4 else {
            self = first < 0x80 ? .valid(length: 1) : .invalid
            return
        }
        let length: Int = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4
        // The second byte's range rules out long forms, surrogates and values past U+10FFFF.
        var lowest: UInt8 = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80
        var highest: UInt8 = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF
        for next in index &+ 1..<index &+ length {
            guard next < bytes.count, bytes[next] >= lowest, bytes[next] <= highest else {
                self = next < bytes.count ? .invalid : .incomplete
                return
            }
            lowest = 0x80
            highest = 0xBF
        }
        self = .valid(length: length)
    }
}

extension [UInt8] {
    /// Appends a scalar as UTF-8.
    package mutating func append(_ scalar: Unicode.Scalar) {
        if scalar.isASCII { append(UInt8(scalar.value)) } else { append(contentsOf: scalar.utf8) }
    }
}

extension Unicode.Scalar {
    /// The scalar that a pair of UTF-16 surrogates stands for.
    package init?(high: UInt32, low: UInt32) {
        guard high & ~0x3FF == 0xD800, low & ~0x3FF == 0xDC00 else { return nil }
        self.init(0x10000 + (high & 0x3FF) << 10 + low & 0x3FF)
    }
}
