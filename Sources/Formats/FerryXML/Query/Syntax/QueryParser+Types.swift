extension QueryParser {
    private static let kinds: [String: FerryXMLTree.Node.Kind] = [
        "text": .text, "comment": .comment, "processing-instruction": .processingInstruction, "element": .element,
        "attribute": .attribute, "document-node": .document,
    ]

    func isKindTest(_ name: String) -> Bool {
        ["node", "text", "comment", "processing-instruction"].contains(name)
            || isXQuery && (Self.kinds[name] != nil || name == "schema-element" || name == "schema-attribute")
    }

    func parseKindTest() throws -> NodeTest? {
        guard try lookingAhead({ try takeNCName().map(isKindTest) == true && accept("(") }), let word = takeNCName()
        else { return nil }
        if word.starts(with: "schema-") {
            throw FerryXMLQueryError.unsupported("The test \(word)(), which needs a schema,")
        }
        try expect("(")
        var test = NodeTest(kind: Self.kinds[word])
        if try accept(")") { return test }
        switch test.kind {
        case .processingInstruction:
            test.local = try (isXQuery ? takeNCName() : nil) ?? expectString().collapsingXMLSpace
            guard !isXQuery || test.local?.isNCName == true else {
                throw FerryXMLQueryError.type("An instruction's target must be a name")
            }
        case .element, .attribute:
            if try !accept("*") {
                let name: WrittenName = try expectName()
                test.namespace = namespace(ofPrefix: name.prefix, kind: test.kind ?? .element)
                test.local = name.local
            }
            if try sees(",") { throw FerryXMLQueryError.unsupported("A type name in \(word)()") }
        case .document: throw FerryXMLQueryError.unsupported("A test inside document-node()")
        default: break
        }
        try expect(")")
        return test
    }

    func parseTypeDeclaration() throws -> SequenceType? { try accept("as") ? parseSequenceType() : nil }

    func parseSequenceType() throws -> SequenceType {
        if try accept("empty-sequence", "(", ")") {
            return SequenceType(item: .any, counts: 0...0, spelling: "empty-sequence()")
        }
        let start: Int = position
        let item: SequenceType.ItemType =
            try accept("item", "(", ")") ? .any : parseKindTest().map { .node($0) } ?? .atomic(parseAtomicType())
        let counts: ClosedRange<Int> =
            try accept("?") ? 0...1 : accept("*") ? 0...Int.max : accept("+") ? 1...Int.max : 1...1
        return SequenceType(
            item: item, counts: counts, spelling: String(scalars: source[start..<position]).trimmingXMLSpace)
    }

    func parseCastTarget() throws -> AtomicType {
        let type: AtomicType = try parseAtomicType()
        guard type != .anyAtomicType else {
            throw FerryXMLQueryError("XPST0080", "Nothing can be cast to \(type.name)")
        }
        return type
    }

    private func parseAtomicType() throws -> AtomicType {
        let name: WrittenName = try expectName()
        if try sees("(") { throw syntaxError("There is no kind of item '\(name.text.excerpt())'") }
        guard let type = try atomicType(named: resolve(name, defaultURI: namespaces[""] ?? "")) else {
            throw FerryXMLQueryError("XPST0051", "There is no atomic type \(name.text.excerpt())")
        }
        return type
    }
}
