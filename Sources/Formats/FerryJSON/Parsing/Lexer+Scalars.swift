import FerryBytes

/// Each of these reads the token at `position` without advancing, and returns nil if the bytes end inside it.
extension Lexer {
    @inline(__always)
    func word(in bytes: UnsafeRawBufferPointer) throws(Fault) -> Token? {
        switch bytes[position] {
        case UInt8(ascii: "t"): return try literal("true", .true, in: bytes)
        case UInt8(ascii: "f"): return try literal("false", .false, in: bytes)
        case UInt8(ascii: "n"): return try literal("null", .null, in: bytes)
        default: return try refuse(.unexpected, at: position, in: bytes)
        }
    }

    @inline(__always)
    private func literal(_ word: StaticString, _ kind: Token.Kind, in bytes: UnsafeRawBufferPointer) throws(Fault)
        -> Token?
    {
        for index in 1..<word.utf8CodeUnitCount {
            guard position &+ index < bytes.count else { return nil }
            guard bytes[position &+ index] == word.utf8Start[index] else {
                throw Fault(problem: .unknownWord, offset: position)
            }
        }
        return Token(kind: kind, start: position, end: position &+ word.utf8CodeUnitCount)
    }

    @inline(__always)
    mutating func number(in bytes: UnsafeRawBufferPointer) throws(Fault) -> Token? {
        func endOfDigits(from start: Int) -> Int {
            var index: Int = start
            while index < bytes.count, bytes[index].isDigit { index &+= 1 }
            return index
        }
        // Only at the root does the end of the text end a number. Elsewhere, its last digits may have been cut off.
        let mayEndHere: Bool = isFinal && depth == 0
        // The first bytes are always read again, so that a leading zero is refused however the text is cut.
        if checked > 2, !mayEndHere, endOfDigits(from: position &+ checked) == bytes.count {
            checked = bytes.count &- position
            return nil
        }
        var kind: Token.Kind = .integer
        var start: Int = bytes[position] == .minus ? position &+ 1 : position
        var end: Int = endOfDigits(from: start)
        if end &- start > 1, bytes[start] == .digitZero { throw Fault(problem: .leadingZero, offset: position) }
        if end > start, end < bytes.count, bytes[end] == .period {
            kind = .real
            start = end &+ 1
            end = endOfDigits(from: start)
        }
        if end > start, end < bytes.count, bytes[end] | 0x20 == UInt8(ascii: "e") {
            kind = .real
            start = end &+ 1
            if start < bytes.count, bytes[start] == .plus || bytes[start] == .minus { start &+= 1 }
            end = endOfDigits(from: start)
        }
        if end == bytes.count, !mayEndHere || end == start {
            checked = end &- position
            return nil
        }
        guard end > start else { return try refuse(.missingDigit, at: end, in: bytes) }
        checked = 0
        return Token(kind: kind, start: position, end: end)
    }

    @inline(__always)
    mutating func string(in bytes: UnsafeRawBufferPointer) throws(Fault) -> Token? {
        var index: Int = position &+ max(1, checked)
        while true {
            index = Self.endOfPlainText(from: index, in: bytes)
            if index < bytes.count, bytes[index] == .quote {
                defer {
                    checked = 0
                    hasEscapes = false
                }
                return Token(kind: hasEscapes ? .escapedString : .string, start: position, end: index &+ 1)
            }
            guard index < bytes.count, let length = try lengthOfSpecialCharacter(at: index, in: bytes) else {
                checked = index &- position
                return nil
            }
            index &+= length
        }
    }

    /// The first quote, backslash, control character or byte beyond ASCII, looked for eight bytes at a time.
    @inline(__always)
    private static func endOfPlainText(from start: Int, in bytes: UnsafeRawBufferPointer) -> Int {
        let ones: UInt64 = 0x0101_0101_0101_0101
        var index: Int = start
        while index &+ 8 <= bytes.count {
            let word: UInt64 = bytes.loadUnaligned(fromByteOffset: index, as: UInt64.self).littleEndian
            let quotes: UInt64 = (word ^ (ones &* 0x22)) &- ones
            let backslashes: UInt64 = (word ^ (ones &* 0x5C)) &- ones
            // A borrow can set false bits, but only above a true one.
            let found: UInt64 = (quotes | backslashes | (word &- ones &* 0x20) | word) & (ones &* 0x80)
            if found != 0 { return index &+ found.trailingZeroBitCount >> 3 }
            index &+= 8
        }
        while index < bytes.count, bytes[index] &- 0x20 < 0x60, bytes[index] != .quote, bytes[index] != .backslash {
            index &+= 1
        }
        return index
    }

    private mutating func lengthOfSpecialCharacter(at index: Int, in bytes: UnsafeRawBufferPointer) throws(Fault)
        -> Int?
    {
        guard bytes[index] == .backslash else {
            guard bytes[index] >= 0x80 else { throw Fault(problem: .controlCharacter, offset: index) }
            switch UTF8Sequence(at: index, in: bytes) {
            case .valid(let length): return length
            case .incomplete: return nil
            case .invalid: throw Fault(problem: .invalidText, offset: index)
            }
        }
        hasEscapes = true
        guard index &+ 1 < bytes.count else { return nil }
        if Escapes.byte(for: bytes[index &+ 1]) != nil { return 2 }
        let digits: Slice<UnsafeRawBufferPointer> = bytes[(index &+ 2)...].prefix(4)
        guard bytes[index &+ 1] == UInt8(ascii: "u"), digits.allSatisfy({ $0.hexValue != nil }) else {
            throw Fault(problem: .unknownEscape, offset: index)
        }
        return digits.count == 4 ? 6 : nil
    }
}
