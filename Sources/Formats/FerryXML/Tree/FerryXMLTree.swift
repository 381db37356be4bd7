import FerryBytes

/// A whole document in memory.
///
/// ```swift
/// let feed = try await FerryXMLTree(reading: response.body)
/// let title = feed.root.child(named: "channel")?.child(named: "title")?.text
/// ```
///
/// A tree never changes. Any of its nodes keeps it alive, and may be stored or sent to another task.
///
/// It follows the XPath data model: CDATA becomes text, entities are expanded, default attributes are filled in, and
/// the XML declaration and DOCTYPE are dropped.
public struct FerryXMLTree: Sendable {
    /// The node above the root element, which also holds the comments and instructions around it.
    public let document: Node
    /// The outermost element.
    public let root: Node

    init(_ arena: Arena) {
        document = Node(arena, 0)
        root = Node(arena, arena.children(of: 0).first { arena.kind(at: $0) == .element } ?? 0)
    }

    /// Parses a document as its bytes arrive from `source`, a sequence of bytes or of chunks such as `Data`.
    @inlinable
    public init<Source: AsyncSequence>(
        reading source: Source, options: FerryXMLReadingOptions = FerryXMLReadingOptions()
    )
        async throws where Source.Element: FerryByteChunk
    {
        try await self.init(input: ChunkPuller(source), options: options)
    }

    @usableFromInline
    init(input: ChunkPuller, options: FerryXMLReadingOptions) async throws {
        var builder = TreeBuilder(options: options)
        let reader = Reader(input, options: options)
        while try await reader.advance() { try builder.read(from: reader.parser) }
        self = builder.finish(reader.parser)
    }

    /// Parses a document from `Data` or an array of bytes.
    public init(parsing bytes: some FerryByteChunk, options: FerryXMLReadingOptions = FerryXMLReadingOptions()) throws {
        var builder = TreeBuilder(options: options)
        let parser = PushParser(options: options)
        for start: Int in stride(from: 0, to: bytes.withChunkBytes(\.count), by: PushParser.sliceSize) {
            try bytes.withChunkBytes { raw in
                let slice: Slice<Bytes> = raw.bindMemory(to: UInt8.self)[start...].prefix(PushParser.sliceSize)
                return Result { try parser.feed(Bytes(rebasing: slice)) }
            }.get()
            try builder.read(from: parser)
        }
        try parser.finish()
        try builder.read(from: parser)
        self = builder.finish(parser)
    }

    /// Parses a document from text, which is already decoded whatever encoding it declares.
    public init(parsing text: String, options: FerryXMLReadingOptions = FerryXMLReadingOptions()) throws {
        var options: FerryXMLReadingOptions = options
        options.charset = "UTF-8"
        try self.init(parsing: Array(text.utf8), options: options)
    }
}
