import FerryPlatform

// Inlinable, as the codecs in other modules call these for every byte.
extension UInt8 {
    /// Whether this may stand in a method or a field name (RFC 9110 5.6.2).
    @inlinable package var isTokenByte: Bool {
        if isLetter { return true }
        let mask: UInt64 = self < 64 ? 0x03FF_6CFA_0000_0000 : 0x57FF_FFFF_C7FF_FFFE
        return self < 128 && (mask >> UInt64(self & 63)) & 1 == 1
    }
}

extension UnsafeRawBufferPointer {
    /// Always inlined, as the lengths mostly differ.
    @inlinable @inline(__always)
    package func equalsIgnoringCase(_ other: UnsafeRawBufferPointer) -> Bool {
        count == other.count && matchesIgnoringCase(other)
    }

    @inlinable @inline(__always)
    package func equalsIgnoringCase(_ text: StaticString) -> Bool {
        equalsIgnoringCase(UnsafeRawBufferPointer(start: text.utf8Start, count: text.utf8CodeUnitCount))
    }

    @usableFromInline
    func matchesIgnoringCase(_ other: UnsafeRawBufferPointer) -> Bool {
        for index in 0..<count where self[index] != other[index] {
            guard self[index] ^ other[index] == 0x20, self[index].isLetter else { return false }
        }
        return true
    }

    /// As `firstIndex(of:)`, many bytes at a time.
    @inlinable @inline(__always)
    package func find(_ byte: UInt8) -> Int? {
        guard let start = baseAddress, let found = memchr(start, Int32(byte), count) else { return nil }
        return UnsafeRawPointer(found) - start
    }

    @inlinable package var isToken: Bool {
        for byte in self where !byte.isTokenByte { return false }
        return count > 0
    }

    /// The first `length` bytes, which the caller knows to exist.
    @inlinable package func head(_ length: Int) -> Self { Self(start: baseAddress, count: length) }

    /// What follows the first `length` bytes, which the caller knows to exist.
    @inlinable package func skipping(_ length: Int) -> Self {
        Self(start: baseAddress?.advanced(by: length), count: count - length)
    }

    @inlinable @inline(__always) package var trimmingSpaces: Self {
        var start: Int = 0
        var end: Int = count
        while start < end, self[start].isSpaceOrTab { start &+= 1 }
        while start < end, self[end &- 1].isSpaceOrTab { end &-= 1 }
        return head(end).skipping(start)
    }

    /// The value of a run of decimal digits; nil for anything else, or on overflow.
    @inlinable package var decimalValue: Int64? {
        var value: Int64 = 0
        for byte in self {
            guard byte.isDigit, value <= (Int64.max - Int64(byte - 0x30)) / 10 else { return nil }
            value = value * 10 + Int64(byte - 0x30)
        }
        return count > 0 ? value : nil
    }
}

extension String {
    /// Reads bytes from a message's head as UTF-8 where they are that, else as Latin-1, so that none is lost.
    package init(fieldBytes bytes: UnsafeRawBufferPointer) {
        if bytes.allSatisfy({ $0 < 0x80 }) {
            self.init(decoding: bytes, as: UTF8.self)
        } else {
            self = String(validating: bytes, as: UTF8.self) ?? String(bytes.map { Character(Unicode.Scalar($0)) })
        }
    }

    @inlinable @inline(__always)
    package func withBytes<Value>(_ body: (UnsafeRawBufferPointer) -> Value) -> Value {
        var text: String = self
        return text.withUTF8 { body(UnsafeRawBufferPointer($0)) }
    }
}
