extension BuiltIn {
    static let nodes: [BuiltIn] = [
        BuiltIn("name", [.optionalNode], .contextDefault, xpath: true) {
            [.string($0.node(0)?.name?.description ?? "")]
        },
        BuiltIn("local-name", [.optionalNode], .contextDefault, xpath: true) {
            [.string($0.node(0)?.name?.localName ?? "")]
        },
        BuiltIn("namespace-uri", [.optionalNode], .contextDefault, xpath: true) { [.uri($0.node(0)?.name?.uri ?? "")] },
        BuiltIn("root", [.optionalNode], .contextDefault) {
            $0.node(0).map { [.node(FerryXMLTree.Node($0.arena, 0))] } ?? []
        },
        BuiltIn("in-scope-prefixes", [.element]) { try bindings(at: $0.node(0), $0).map { .string($0.localName) } },
        BuiltIn("namespace-uri-for-prefix", [.text, .element]) { call in
            try bindings(at: call.node(1), call).filter { $0.localName == call.string(0) }.map { .uri($0.uri) }
        },
        BuiltIn("lang", [.text, .node], .contextDefault, xpath: true, body: isInLanguage),
        BuiltIn("id", [.items, .node], .contextDefault, xpath: true, body: elementsByIdentifier),
    ]

    private static func bindings(at node: FerryXMLTree.Node?, _ call: Call) throws -> [FerryXMLName] {
        guard let node else { return [] }
        return try [.xmlBinding] + call.evaluator.declarationsInScope(at: node).map(node.arena.name)
    }

    private static func isInLanguage(_ call: Call) throws -> [Item] {
        guard let node = call.node(1) else { return [] }
        try call.evaluator.chargeAncestry(of: node)
        let pattern = NamePattern("xml:lang")
        guard let attribute = sequence(first: node, next: \.parent).lazy.compactMap({ $0.attribute(pattern) }).first
        else {
            return [.boolean(false)]
        }
        let language: String = try call.evaluator.text(of: .node(attribute)).lowercased() + "-"
        return [.boolean(language.utf8.starts(with: (call.string(0).lowercased() + "-").utf8))]
    }

    /// An identifier is an `xml:id`, or an attribute that the document's own DTD gives the type ID.
    private static func elementsByIdentifier(_ call: Call) throws -> [Item] {
        guard let arena = call.node(1)?.arena else { return [] }
        let index: [String: Int] = try call.evaluator.identifiers(in: arena)
        var found: [Item] = []
        for item: Item in call[0] {
            let text: String = try call.evaluator.text(of: item)
            try call.evaluator.charge(2 * text.utf8.count)
            let elements: [Int] = text.utf8.split(whereSeparator: \.isXMLSpace).compactMap { index[String(utf8: $0)] }
            try call.evaluator.append(elements.map { .node(FerryXMLTree.Node(arena, $0)) }, to: &found)
        }
        return try call.evaluator.inDocumentOrder(found)
    }
}

extension Evaluator {
    /// The first element with each identifier. A tree is indexed once a run.
    fileprivate func identifiers(in arena: Arena) throws -> [String: Int] {
        if let known = identifierIndices[arena.serial] { return known }
        try charge(32 + 4 * arena.records.count + arena.text.count / 8)
        var index: [String: Int] = [:]
        for attribute: Int in arena.records.indices.reversed() where arena.kind(at: attribute) == .attribute {
            let name: String = arena.name(at: attribute).description
            guard let element = arena.parent(of: attribute),
                name == "xml:id" || arena.identifierAttributes.contains("\(arena.name(at: element)) \(name)")
            else { continue }
            index[arena.stringValue(at: attribute).trimmingXMLSpace] = element
        }
        identifierIndices[arena.serial] = index
        return index
    }
}
