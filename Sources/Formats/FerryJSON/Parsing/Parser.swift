import FerryBytes

/// Splits UTF-8 text into tapes, one for each wanted value, and validates the text between them. It does no I/O.
///
/// Each call is given the text from the first byte that has not been released.
struct Parser: ~Copyable {
    enum Selection {
        case document
        case lines
        case elements(pointer: String)
    }

    /// The name of the encoding that the text came in, for messages.
    var encoding: String = "UTF-8"

    private let options: DecodingOptions
    private let readsLines: Bool
    private var search: PointerSearch?
    private var lexer = Lexer()
    private var builder = TapeBuilder()
    /// Where the value being recorded starts.
    private var valueStart: Int?
    /// The position of the byte at `landmarkOffset`. It only advances, so that lines are counted once.
    private var landmark = TextPosition()
    private var landmarkOffset: Int = 0

    private static let closers = ByteSet("]}".utf8)
    private static let valueEnds = ByteSet("]}\",\r\n".utf8)

    init(_ selection: Selection, options: DecodingOptions) throws {
        var search: PointerSearch?
        if case .elements(let pointer) = selection { search = PointerSearch(for: try [PathStep](pointer: pointer)) }
        self.search = search
        self.options = options
        if case .lines = selection { readsLines = true } else { readsLines = false }
    }

    /// Whether the text has ended, so that a nil from `next` is the end.
    var isFinal: Bool {
        get { lexer.isFinal }
        set { lexer.isFinal = newValue }
    }

    /// The bytes that could complete a value.
    var pauses: ByteSet { valueStart == nil ? Self.valueEnds : Self.closers }

    /// The next value, which borrows `bytes`, or nil if the text ends first.
    mutating func next(in bytes: UnsafeRawBufferPointer) throws -> Tape? {
        do {
            if let tape = try scan(bytes) { return tape }
        } catch let fault as Fault {
            let message: String = fault.message(in: bytes, lexer: lexer, encoding: encoding, readsLines: readsLines)
            throw error(fault.code, message, at: fault.offset, in: bytes)
        }
        try checkSize(from: valueStart ?? lexer.position, to: bytes.count, in: bytes)
        if isFinal { try checkEnd(of: bytes) }
        return nil
    }

    /// Returns how many bytes at the start are no longer needed. The next call must be given the text without them.
    mutating func release(_ bytes: UnsafeRawBufferPointer) -> Int {
        let count: Int = valueStart ?? lexer.position
        moveLandmark(to: count, in: bytes)
        landmarkOffset = 0
        lexer.position -= count
        if valueStart != nil { valueStart = 0 }
        return count
    }

    private mutating func scan(_ bytes: UnsafeRawBufferPointer) throws -> Tape? {
        var isComplete: Bool = false
        if valueStart == nil {
            guard let first = try findValue(in: bytes) else { return nil }
            valueStart = first.start
            isComplete = try builder.add(first, origin: first.start)
        }
        guard let start = valueStart else { return nil }
        if !isComplete {
            guard try Self.record(bytes, origin: start, &lexer, &builder) else { return nil }
        }
        try checkSize(from: start, to: lexer.position, in: bytes)
        moveLandmark(to: start, in: bytes)
        valueStart = nil
        return Tape(
            borrowing: bytes[start..<lexer.position], taking: builder.finish(), origin: landmark,
            path: search?.trail ?? [],
            options: options)
    }

    /// The hot loop. Returns whether the value is complete.
    @inline(never)
    private static func record(
        _ bytes: UnsafeRawBufferPointer, origin: Int, _ lexer: inout Lexer, _ builder: inout TapeBuilder
    ) throws(Fault) -> Bool {
        while let token = try lexer.next(in: bytes) {
            if try builder.add(token, origin: origin) { return true }
        }
        return false
    }

    /// The first token of the next wanted value.
    private mutating func findValue(in bytes: UnsafeRawBufferPointer) throws -> Token? {
        if readsLines { lexer.finishLine(in: bytes) }
        while let token = try lexer.next(in: bytes) {
            do {
                if token.kind == .close {
                    try search?.leave()
                } else if lexer.expectation == .colon {
                    search?.enter(key: Escapes.text(of: token, in: bytes))
                } else if try search?.begin(token.kind) ?? true {
                    return token
                }
            } catch {
                let place: TextPosition = position(of: token.start, in: bytes)
                throw FerryJSONError(.arrayNotFound, error.message, at: place, path: search?.trail ?? [])
            }
            // A skipped token has the same size limit whether or not it arrived in one chunk.
            try checkSize(from: token.start, to: token.end, in: bytes)
        }
        return nil
    }

    private func checkSize(from start: Int, to end: Int, in bytes: UnsafeRawBufferPointer) throws {
        guard end - start > options.maximumValueBytes else { return }
        throw FerryJSONError(
            .limitExceeded, options.tooLarge, at: position(of: start, in: bytes),
            path: search?.trail.filter { $0.intValue != -1 } ?? [])
    }

    private func checkEnd(of bytes: UnsafeRawBufferPointer) throws {
        let isBetweenTokens: Bool = lexer.position == bytes.count
        if isBetweenTokens, lexer.depth == 0 {
            if lexer.expectation == .end || readsLines { return }
            throw error(.truncated, "The text is empty", at: bytes.count, in: bytes)
        }
        let container: String = lexer.isInObject ? "an object" : "an array"
        let part: String = isBetweenTokens ? container : bytes[lexer.position] == .quote ? "a string" : "a value"
        throw error(.truncated, "The text ends inside \(part); it may have been cut short", at: bytes.count, in: bytes)
    }

    private mutating func moveLandmark(to offset: Int, in bytes: UnsafeRawBufferPointer) {
        landmark = position(of: offset, in: bytes)
        landmarkOffset = offset
    }

    private func position(of offset: Int, in bytes: UnsafeRawBufferPointer) -> TextPosition {
        landmark.advanced(over: bytes[landmarkOffset..<offset])
    }

    private func error(_ code: FerryJSONError.Code, _ message: String, at offset: Int, in bytes: UnsafeRawBufferPointer)
        -> FerryJSONError
    {
        var path: [PathStep] = search?.trail ?? []
        if let valueStart { path += builder.openPath(in: UnsafeRawBufferPointer(rebasing: bytes[valueStart...])) }
        switch (path.popLast(), lexer.expectation) {
        case (.index(let index), .firstElement), (.index(let index), .element): path.append(.index(index + 1))
        case (let step?, .value), (let step?, .colon): path.append(step)
        default: break
        }
        return FerryJSONError(code, message, at: position(of: offset, in: bytes), path: path)
    }
}

extension Parser {
    /// Parses a whole document that is in memory. Its text is copied only if `body` keeps the tape.
    static func withTape<Result>(
        of text: some FerryByteChunk, charset: String?, options: DecodingOptions, _ body: (Tape) throws -> Result
    ) throws -> Result {
        let decoder = TextDecoder(label: charset, replacesInvalidBytes: options.replacesInvalidBytes)
        do {
            return try text.readingBytes { raw in
                try decoder.withUTF8(of: raw) { whole, encoding in
                    var parser = try Parser(.document, options: options)
                    parser.encoding = encoding
                    var (tape, start, end): (Tape?, Int, Int) = (nil, 0, 0)
                    // In steps, so that a value over the limit is refused before all of it is on the tape.
                    while !parser.isFinal {
                        end = min(whole.count, end + (1 << 20))
                        parser.isFinal = end == whole.count
                        let bytes = UnsafeRawBufferPointer(rebasing: whole[start..<end])
                        while let value = try parser.next(in: bytes) { tape = value }
                        if !parser.isFinal { start += parser.release(bytes) }
                    }
                    var root: Tape = try tape.take().orEmptyText()
                    defer { if !isKnownUniquelyReferenced(&root) { root.keepText() } }
                    return try body(root)
                }
            }
        } catch let error as TextError {
            throw FerryJSONError(error)
        }
    }
}

extension Tape? {
    /// The document's one value. The parser has thrown already if there is none.
    func orEmptyText() throws -> Tape {
        guard let self else { throw FerryJSONError(.truncated, "The text is empty") }
        return self
    }
}

extension FerryJSONError {
    init(_ error: TextError) { self.init(.invalidEncoding, error.message(about: "The text")) }
}
