/// Builds the tree of a constructor, declaring whatever namespaces its names need.
struct NodeWriter {
    private struct OpenNode {
        let isDocument: Bool
        /// What each prefix that it declares meant outside it.
        var shadowed: [(prefix: String, uri: String?)] = []
        /// The prefixes that its tag relies on, and so cannot rebind.
        var usedPrefixes: Set<String> = []
        var attributes: Set<FerryXMLName> = []
        var hasChildren: Bool = false
    }

    static let tooLarge: FerryXMLQueryError = .limit("The query builds a node of more than 2 GiB")

    private let evaluator: Evaluator
    private var builder = ArenaBuilder()
    private var open: [OpenNode] = []
    private var scope: [String: String] = ["": "", "xml": FerryXMLName.xmlURI]

    init(evaluator: Evaluator) { self.evaluator = evaluator }

    mutating func finish() -> FerryXMLTree.Node { FerryXMLTree.Node(builder.finish(), 0) }

    /// Starts an element, or a document if there is no name.
    ///
    /// Unless it `inherits`, it lacks the prefixes that its parent has only for the sake of its own names.
    mutating func open(name: FerryXMLName?, bindings: [FerryXMLName], inherits: Bool = true) throws {
        var dropped: Set<String> = inherits ? [] : open.last?.usedPrefixes ?? []
        try pay(bytes: 64 * (1 + bindings.count + dropped.count))
        dropped.subtract(bindings.map(\.localName) + [name?.prefix ?? "", "xml"])
        if !open.isEmpty { open[open.count - 1].hasChildren = true }
        open.append(OpenNode(isDocument: name == nil))
        builder.open(name == nil ? .document : .element, name: name)
        guard let name else { return }
        for prefix: String in dropped.sorted() { bind(prefix, to: "") }
        for binding: FerryXMLName in bindings where binding.localName != name.prefix ?? "" || binding.uri == name.uri {
            bind(binding.localName, to: binding.uri)
        }
        bind(name.prefix ?? "", to: name.uri)
    }

    mutating func close() {
        builder.close()
        for (prefix, uri): (String, String?) in open.removeLast().shadowed { scope[prefix] = uri }
    }

    mutating func add(_ kind: FerryXMLTree.Node.Kind, name: FerryXMLName? = nil, text: some Collection<UInt8>) throws {
        try pay(bytes: 32 + text.count)
        if kind == .attribute, let name {
            builder.add(kind, name: try admit(attribute: name), text: text)
        } else if kind != .text || !text.isEmpty {
            open[open.count - 1].hasChildren = true
            builder.add(kind, name: name, text: text)
        }
    }

    /// Copies a node and all that is in it. A document gives its children.
    mutating func copy(_ top: FerryXMLTree.Node) throws {
        guard top.kind != .namespace else { throw FerryXMLQueryError.unsupported("A namespace node as content") }
        let arena: Arena = top.arena
        var ends: [Int] = []
        for index: Int in top.index..<arena.end(of: top.index) {
            let node = FerryXMLTree.Node(arena, index)
            switch node.kind {
            case .document, .namespace: break
            case .element:
                let declarations: [Int] =
                    ends.isEmpty
                    ? try evaluator.declarationsInScope(at: node)
                    : arena.tag(of: index).filter { arena.kind(at: $0) == .namespace }
                try open(name: node.name, bindings: declarations.map(arena.name))
                ends.append(arena.end(of: index))
            default: try add(node.kind, name: node.name, text: arena.ownText(at: index))
            }
            while ends.last == index + 1 {
                ends.removeLast()
                close()
            }
        }
    }

    private func pay(bytes: Int) throws {
        try evaluator.charge(bytes: bytes)
        guard builder.size + bytes < ArenaBuilder.maximumSize / 2 else { throw Self.tooLarge }
    }

    private mutating func bind(_ prefix: String, to uri: String) {
        if !prefix.isEmpty, !uri.isEmpty { open[open.count - 1].usedPrefixes.insert(prefix) }
        guard scope[prefix]?.isSame(as: uri) != true else { return }
        open[open.count - 1].shadowed.append((prefix, scope.updateValue(uri, forKey: prefix)))
        builder.add(.namespace, name: FerryXMLName(binding: prefix, to: uri), text: EmptyCollection())
    }

    /// The name under which the attribute goes in: its prefix changes if the element means something else by it.
    private mutating func admit(attribute name: FerryXMLName) throws -> FerryXMLName {
        let last: Int = open.count - 1
        guard !open[last].isDocument else { throw FerryXMLQueryError.type("A document cannot have an attribute") }
        guard !open[last].hasChildren else {
            throw FerryXMLQueryError(
                "XQTY0024", "The attribute \(name.description.excerpt()) comes after other content")
        }
        try pay(bytes: 64 + name.description.utf8.count + name.uri.utf8.count)
        guard open[last].attributes.insert(name).inserted else {
            throw FerryXMLQueryError("XQDY0025", "The attribute \(name.description.excerpt()) is given twice")
        }
        guard let original = name.prefix else { return name }
        var (prefix, number): (String, Int) = (original, 0)
        while open[last].usedPrefixes.contains(prefix), scope[prefix] != name.uri {
            try pay(bytes: 64)
            number += 1
            prefix = "\(original)_\(number)"
        }
        bind(prefix, to: name.uri)
        return number == 0 ? name : FerryXMLName(local: name.localName, prefix: prefix, uri: name.uri)
    }
}
