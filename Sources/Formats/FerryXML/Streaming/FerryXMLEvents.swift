import FerryBytes

/// A document's events, parsed as its bytes arrive.
///
/// ```swift
/// for try await event in FerryXMLEvents(response.body) {
///     if case .startElement(let tag) = event, let link = tag[attribute: "href"] { print(link) }
/// }
/// ```
///
/// Nothing is read until an event is asked for, and memory does not grow with the document. Invalid input or an
/// exceeded limit throws ``FerryXMLError`` after the events that came before it.
public struct FerryXMLEvents<Source: AsyncSequence>: AsyncSequence where Source.Element: FerryByteChunk {
    @usableFromInline let source: Source
    @usableFromInline let options: FerryXMLReadingOptions

    /// Reads `source`, a sequence of bytes or of chunks such as `Data`.
    public init(_ source: Source, options: FerryXMLReadingOptions = FerryXMLReadingOptions()) {
        self.source = source
        self.options = options
    }

    /// Starts reading.
    @inlinable
    public func makeAsyncIterator() -> AsyncIterator {
        AsyncIterator(reader: EventReader(ChunkPuller(source), options: options))
    }

    /// Gives a document's events.
    public struct AsyncIterator: AsyncIteratorProtocol {
        @usableFromInline let reader: EventReader

        @inlinable
        init(reader: EventReader) { self.reader = reader }

        /// The next event, or nil at the end of the document.
        @inlinable @inline(__always)
        public mutating func next() async throws -> FerryXMLEvent? {
            if let event = reader.take() { return event }
            return try await reader.refill()
        }

        /// The next event, or nil at the end of the document.
        ///
        /// It already runs on the caller's actor. Marking `actor` as `isolated` would add an executor check per event.
        @inlinable @inline(__always)
        public mutating func next(isolation actor: (any Actor)?) async throws -> FerryXMLEvent? {
            if let event = reader.take() { return event }
            return try await reader.refill()
        }
    }
}

extension FerryXMLEvents: Sendable where Source: Sendable {}

@usableFromInline
final class EventReader {
    private static var longestIndent: Int { 15 }

    /// A line break and the spaces after it, by length. Half the text in an indented document is one of these.
    private let indents: [String] = (0..<EventReader.longestIndent).map { "\n" + String(repeating: " ", count: $0) }
    private let parser: PushParser
    /// Nil if the owner feeds the parser.
    private let reader: Reader?
    /// Kept alive by `parser`, and so spared a retain for each token.
    private let handler: Unmanaged<SAXHandler>

    @usableFromInline
    init(_ input: ChunkPuller, options: FerryXMLReadingOptions) {
        let reader = Reader(input, options: options)
        self.reader = reader
        parser = reader.parser
        handler = .passUnretained(reader.parser.handler)
    }

    init(_ parser: PushParser) {
        reader = nil
        self.parser = parser
        handler = .passUnretained(parser.handler)
    }

    var position: Position { parser.position }

    /// An event that is ready, without the cost of an async call.
    @usableFromInline
    func take() -> FerryXMLEvent? {
        guard let (token, text) = nextToken() else { return nil }
        switch token.kind {
        case .startElement where token.length == 0: return .startElement(FerryXMLStartTag(name: token.name))
        case .startElement: return .startElement(tag(token))
        case .endElement: return .endElement(token.name)
        case .text:
            return .text(Self.isIndent(text) ? indents[text.count &- 1] : String(utf8: text))
        case .cdata: return .cdata(String(utf8: text))
        case .comment: return .comment(String(utf8: text))
        default: return .processingInstruction(target: token.name.localName, data: String(utf8: text))
        }
    }

    /// The next event, parsing as far as it takes.
    @usableFromInline
    func refill() async throws -> FerryXMLEvent? {
        while let reader, try await reader.advance() {
            if let event = take() { return event }
        }
        return nil
    }

    @inline(__always)
    private static func isIndent(_ text: Bytes) -> Bool {
        guard text.count <= longestIndent, text.first == .lineFeed else { return false }
        var index: Int = 1
        while index < text.count, text[index] == 0x20 { index &+= 1 }
        return index == text.count
    }

    @inline(__always)
    private func nextToken() -> (token: Tape.Token, text: Bytes)? {
        handler._withUnsafeGuaranteedRef { $0.tape.next() }
    }

    @inline(never)
    private func tag(_ start: Tape.Token) -> FerryXMLStartTag {
        // With no capacity, the initialiser below would write to the empty storage that all threads share.
        guard start.length > 0 else { return FerryXMLStartTag(name: start.name, attributes: [], bindings: []) }
        var bindings: [FerryXMLName] = []
        let attributes: [FerryXMLAttribute] = Array(unsafeUninitializedCapacity: Int(start.length)) { buffer, count in
            for _ in 0..<start.length {
                guard let (token, text) = nextToken() else { return }
                guard token.kind == .attribute else {
                    bindings.append(token.name)
                    continue
                }
                buffer.initializeElement(at: count, to: FerryXMLAttribute(name: token.name, value: String(utf8: text)))
                count += 1
            }
        }
        return FerryXMLStartTag(name: start.name, attributes: attributes, bindings: bindings)
    }
}
