import FerryBytes

/// Checks text against RFC 8259 and gives its tokens. It can stop at any byte and resume when more bytes arrive.
struct Lexer {
    enum Expectation {
        /// The root, or what follows a colon.
        case value
        case firstElement, element
        case firstKey, key
        case colon
        /// A comma or a closing bracket.
        case separator
        case end
    }

    /// The first byte that no token has taken.
    var position: Int = 0
    /// Whether the bytes are all that there will be.
    var isFinal: Bool = false
    private(set) var expectation: Expectation = .value
    private(set) var depth: Int = 0
    private(set) var isInObject: Bool = false
    /// One bit for each open container, set for an object.
    private var objects: SIMD8<UInt64> = .zero
    /// How much of an unfinished token has been checked, so that a long one is not read again with every chunk.
    var checked: Int = 0
    var hasEscapes: Bool = false

    /// The next token, or nil if the bytes end first.
    @inline(__always)
    mutating func next(in bytes: UnsafeRawBufferPointer) throws(Fault) -> Token? {
        while position < bytes.count {
            let byte: UInt8 = bytes[position]
            if byte <= .space, byte.isBlank {
                position &+= 1
                continue
            }
            switch expectation {
            case .separator:
                if byte == (isInObject ? .closeBrace : .closeBracket) { return close() }
                guard byte == .comma else { return try refuse(.unexpected, at: position, in: bytes) }
                expectation = isInObject ? .key : .element
                position &+= 1
            case .colon:
                guard byte == .colon else { return try refuse(.unexpected, at: position, in: bytes) }
                expectation = .value
                position &+= 1
            case .firstKey, .key:
                if byte == .closeBrace, expectation == .firstKey { return close() }
                guard byte == .quote else { return try refuse(.unexpected, at: position, in: bytes) }
                guard let key = try string(in: bytes) else { return nil }

                position = key.end
                expectation = .colon
                return key
            case .value, .firstElement, .element:
                if byte == .closeBracket, expectation == .firstElement { return close() }
                if byte == .openBrace || byte == .openBracket { return try open(isObject: byte == .openBrace) }
                let scalar: Token? =
                    try byte == .quote
                    ? string(in: bytes) : byte.isDigit || byte == .minus ? number(in: bytes) : word(in: bytes)
                guard let token = scalar else { return nil }
                position = token.end
                expectation = depth == 0 ? .end : .separator
                return token
            case .end:
                return try refuse(.unexpected, at: position, in: bytes)
            }
        }
        return nil
    }

    /// After a root value, skips the rest of its line so that another value can begin.
    mutating func finishLine(in bytes: UnsafeRawBufferPointer) {
        while expectation == .end, position < bytes.count, bytes[position].isBlank {
            if bytes[position] == .lineFeed || bytes[position] == .carriageReturn { expectation = .value }
            position += 1
        }
    }

    @inline(__always)
    private mutating func open(isObject: Bool) throws(Fault) -> Token {
        guard depth < PathStep.maximumDepth else { throw Fault(problem: .tooDeep, offset: position) }
        let bit: UInt64 = 1 &<< UInt64(truncatingIfNeeded: depth)
        objects[depth >> 6] = isObject ? objects[depth >> 6] | bit : objects[depth >> 6] & ~bit
        depth &+= 1
        position &+= 1
        isInObject = isObject
        expectation = isObject ? .firstKey : .firstElement
        return Token(kind: isObject ? .object : .array, start: position &- 1, end: position)
    }

    @inline(__always)
    private mutating func close() -> Token {
        depth &-= 1
        position &+= 1
        expectation = depth == 0 ? .end : .separator
        isInObject = depth > 0 && objects[(depth &- 1) >> 6] &>> UInt64(truncatingIfNeeded: depth &- 1) & 1 != 0
        return Token(kind: .close, start: position &- 1, end: position)
    }

    /// Throws, unless the character at fault has yet to arrive whole: the message must not depend on the chunks.
    @inline(never)
    func refuse(_ problem: Fault.Problem, at offset: Int, in bytes: UnsafeRawBufferPointer) throws(Fault) -> Token? {
        switch UTF8Sequence(at: offset, in: bytes) {
        case .valid: throw Fault(problem: problem, offset: offset)
        case .incomplete where !isFinal: return nil
        case .incomplete, .invalid: throw Fault(problem: .invalidText, offset: offset)
        }
    }
}
