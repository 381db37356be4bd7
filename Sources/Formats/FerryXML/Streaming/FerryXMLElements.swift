import FerryBytes

/// The elements of one name in a document, each as a small tree of its own, parsed as the bytes arrive.
///
/// ```swift
/// for try await item in FerryXMLElements(named: "item", in: response.body) {
///     let story = try item.decode(Story.self)
/// }
/// ```
///
/// Memory stays at the size of one element however long the document is. Each element is the root of its tree, and
/// has the namespaces that were in scope for it. A match inside a match is part of the outer one's tree.
public struct FerryXMLElements<Source: AsyncSequence>: AsyncSequence where Source.Element: FerryByteChunk {
    @usableFromInline let name: String
    @usableFromInline let source: Source
    @usableFromInline let options: FerryXMLReadingOptions

    /// Reads `source` for the elements called `name`, which is written as for ``FerryXMLTree/Node/child(named:)``.
    public init(named name: String, in source: Source, options: FerryXMLReadingOptions = FerryXMLReadingOptions()) {
        self.name = name
        self.source = source
        self.options = options
    }

    /// Starts reading.
    @inlinable
    public func makeAsyncIterator() -> AsyncIterator {
        AsyncIterator(ChunkPuller(source), name: name, options: options)
    }

    /// Gives the elements.
    public struct AsyncIterator: AsyncIteratorProtocol {
        private let reader: ElementReader

        @usableFromInline
        init(_ input: ChunkPuller, name: String, options: FerryXMLReadingOptions) {
            reader = ElementReader(input, pattern: NamePattern(name), options: options)
        }

        /// The next element, or nil at the end of the document.
        public mutating func next() async throws -> FerryXMLTree.Node? { try await reader.next() }

        /// The next element, or nil at the end of the document.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> FerryXMLTree.Node? {
            try await reader.next()
        }
    }
}

extension FerryXMLElements: Sendable where Source: Sendable {}

private final class ElementReader {
    private let pattern: NamePattern
    private let reader: Reader
    // Touched for every token, and only by one reader.
    @exclusivity(unchecked) private var tree: TreeBuilder
    /// The elements around the next match, each with how many bindings were in scope outside it.
    private var ancestors: [(name: FerryXMLName, outerBindingCount: Int)] = []
    private var bindings: [FerryXMLName] = []
    private var hasFailed: Bool = false

    init(_ input: ChunkPuller, pattern: NamePattern, options: FerryXMLReadingOptions) {
        self.pattern = pattern
        reader = Reader(input, options: options)
        tree = TreeBuilder(options: options)
    }

    func next() async throws -> FerryXMLTree.Node? {
        guard !hasFailed else { return nil }
        hasFailed = true
        var element: FerryXMLTree.Node? = try take(from: reader.parser)
        while element == nil, try await reader.advance() { element = try take(from: reader.parser) }
        hasFailed = false
        return element
    }

    private func take(from parser: PushParser) throws -> FerryXMLTree.Node? {
        while tree.depth == 0 {
            guard let (token, _) = parser.handler.tape.next() else { return nil }
            switch token.kind {
            case .startElement where pattern.matches(element: token.name, in: ancestors.last?.name):
                tree.startRoot(token, inheriting: bindings, from: parser)
            case .startElement: ancestors.append((token.name, bindings.count))
            case .binding: bindings.append(token.name)
            case .endElement: bindings.removeLast(bindings.count - ancestors.removeLast().outerBindingCount)
            default: break
            }
        }
        try tree.read(from: parser, stopsAfterRoot: true)
        return tree.depth == 0 ? tree.finish(parser).root : nil
    }
}
