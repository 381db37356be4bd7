extension Evaluator {
    func construct(_ constructor: Constructor, _ focus: Focus) throws -> [Item] {
        // Each tree has a fixed overhead of about this many steps' memory.
        try charge(48)
        guard constructor.kind == .element || constructor.kind == .document else {
            return try leaf(constructor, focus).map {
                [.node(FerryXMLTree.Node(constructor.kind, name: $0.name, text: $0.text))]
            } ?? []
        }
        var writer = NodeWriter(evaluator: self)
        try write(constructor, to: &writer, focus)
        return [.node(writer.finish())]
    }

    /// Nested constructors write straight into the outermost one's tree, so nothing is copied at each level.
    private func write(_ constructor: Constructor, to writer: inout NodeWriter, _ focus: Focus) throws {
        try stack.check()
        guard constructor.kind == .element || constructor.kind == .document else {
            guard let leaf = try leaf(constructor, focus) else { return }
            return try writer.add(constructor.kind, name: leaf.name, text: leaf.text.utf8)
        }
        try writer.open(
            name: name(of: constructor, focus), bindings: constructor.bindings, inherits: !constructor.isNested)
        for part: Expression in constructor.parts {
            if case .constructor(let inner) = part, inner.kind != .document {
                try write(inner, to: &writer, focus)
                continue
            }
            var followsValue: Bool = false
            for item: Item in try evaluate(part, focus) {
                if let node = item.node {
                    try writer.copy(node)
                } else {
                    try writer.add(.text, text: ((followsValue ? " " : "") + markupText(of: item)).utf8)
                }
                followsValue = item.node == nil
            }
        }
        writer.close()
    }

    /// Nil for a text constructor with nothing in it.
    private func leaf(_ constructor: Constructor, _ focus: Focus) throws -> (name: FerryXMLName?, text: String)? {
        let name: FerryXMLName? = try name(of: constructor, focus)
        var text: String = ""
        for part: Expression in constructor.parts {
            let items: [Item] = try evaluate(part, focus)
            if items.isEmpty, constructor.kind == .text { return nil }
            text += try items.map(markupText).joined(separator: " ")
        }
        guard text.utf8.count < ArenaBuilder.maximumSize / 2 else { throw NodeWriter.tooLarge }
        switch constructor.kind {
        case .comment where text.withBytes({ $0.find("--") != nil || $0.last == UInt8(ascii: "-") }):
            throw FerryXMLQueryError("XQDY0072", "A comment cannot hold '--' or end with '-'")
        case .processingInstruction:
            guard text.withBytes({ $0.find("?>") == nil }) else {
                throw FerryXMLQueryError("XQDY0026", "A processing instruction cannot hold '?>'")
            }
            text = String(utf8: text.utf8.drop(while: \.isXMLSpace))
        case .attribute where name == FerryXMLName(local: "id", uri: FerryXMLName.xmlURI):
            text = text.collapsingXMLSpace
        default: break
        }
        return (name, text)
    }

    /// A variable may hold characters that no XML can.
    private func markupText(of item: Item) throws -> String {
        let text: String = try text(of: item)
        guard item.node != nil || text.unicodeScalars.allSatisfy(\.isXMLCharacter) else {
            throw FerryXMLQueryError("FOCH0001", "\"\(text.excerpt())\" has a character that XML does not allow")
        }
        return text
    }

    private func name(of constructor: Constructor, _ focus: Focus) throws -> FerryXMLName? {
        let name: FerryXMLName
        switch constructor.name {
        case nil: return nil
        case .fixed(let fixed): name = fixed
        case .computed(let expression, let namespaces):
            let value: Item? = try single(evaluate(expression, focus))
            guard let text = value?.asString, value?.type != .anyURI else {
                throw FerryXMLQueryError.type("A computed name must be one string")
            }
            name = try Self.name(text.trimmingXMLSpace, of: constructor.kind, namespaces: namespaces)
        }
        if constructor.kind == .attribute, name.description == "xmlns" {
            throw FerryXMLQueryError("XQDY0044", "An attribute cannot be called xmlns")
        }
        if constructor.kind == .processingInstruction, name.localName.lowercased() == "xml" {
            throw FerryXMLQueryError("XQDY0064", "A processing instruction cannot be called xml")
        }
        return name
    }

    private static func name(_ text: String, of kind: FerryXMLTree.Node.Kind, namespaces: [String: String]) throws
        -> FerryXMLName
    {
        let pieces: [String] = text.unicodeScalars.split(separator: ":", maxSplits: 2, omittingEmptySubsequences: false)
            .map(String.init(scalars:))
        if pieces.allSatisfy(\.isNCName) {
            if pieces.count == 1 { return FerryXMLName(local: text, uri: kind == .element ? namespaces[""] ?? "" : "") }
            if pieces.count == 2, kind != .processingInstruction, let uri = namespaces[pieces[0]] {
                return FerryXMLName(local: pieces[1], prefix: pieces[0], uri: uri)
            }
        }
        throw FerryXMLQueryError(
            kind == .processingInstruction ? "XQDY0041" : "XQDY0074",
            "\"\(text.excerpt())\" is not a name, or its prefix is not declared")
    }
}
