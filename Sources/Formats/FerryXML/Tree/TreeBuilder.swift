/// Builds trees from a parser's tape.
struct TreeBuilder {
    private var arena = ArenaBuilder()
    private let limit: Int
    /// How many elements are open.
    private(set) var depth: Int = 0

    init(options: FerryXMLReadingOptions) {
        limit = min(options.maximumTreeBytes, ArenaBuilder.maximumSize)
        arena.open(.document)
    }

    /// Hands over the tree, once its root has ended, and starts another.
    mutating func finish(_ parser: PushParser) -> FerryXMLTree {
        arena.close()
        defer { arena.open(.document) }
        return FerryXMLTree(arena.finish(identifierAttributes: parser.handler.doctype?.identifierAttributes ?? []))
    }

    /// Starts a tree at an element inside a document. It declares the bindings that it does not override.
    mutating func startRoot(_ start: Tape.Token, inheriting inherited: [FerryXMLName], from parser: PushParser) {
        add(start, text: Bytes(start: nil, count: 0))
        guard !inherited.isEmpty else { return }
        let tag: [(token: Tape.Token, text: Bytes)] = (0..<start.length).compactMap { _ in parser.handler.tape.next() }
        var prefixes = Set<String>(tag.filter { $0.token.kind == .binding }.map(\.token.name.localName))
        for binding: FerryXMLName in inherited.reversed().filter({ prefixes.insert($0.localName).inserted }).reversed()
        {
            arena.add(.namespace, name: binding, text: EmptyCollection())
        }
        for (token, text): (Tape.Token, Bytes) in tag { add(token, text: text) }
    }

    /// Takes what is on the tape.
    mutating func read(from parser: PushParser, stopsAfterRoot: Bool = false) throws(FerryXMLError) {
        let handler: SAXHandler = parser.handler
        while depth > 0 || !stopsAfterRoot, let (token, text) = handler.tape.next() {
            add(token, text: text)
            guard arena.size <= limit else {
                throw FerryXMLError.limit("The tree takes more than \(limit) bytes", option: "maximumTreeBytes").at(
                    parser.position)
            }
        }
    }

    @inline(__always)
    private mutating func add(_ token: Tape.Token, text: Bytes) {
        switch token.kind {
        case .startElement:
            arena.open(.element, name: token.name)
            depth += 1
        case .endElement:
            arena.close()
            depth -= 1
        case .binding: arena.add(.namespace, name: token.name, text: text)
        case .attribute: arena.add(.attribute, name: token.name, text: text)
        case .text, .cdata: arena.add(.text, text: text)
        case .comment: arena.add(.comment, text: text)
        case .instruction: arena.add(.processingInstruction, name: token.name, text: text)
        }
    }
}
