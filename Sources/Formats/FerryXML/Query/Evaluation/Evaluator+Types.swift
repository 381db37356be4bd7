extension Evaluator {
    func truth(of items: [Item]) throws -> Bool {
        guard let first = items.first else { return false }
        guard let truth = first.truth, items.count == 1 || first.node != nil else {
            let what: String = items.count == 1 ? "An \(first.typeName)" : "A sequence of \(items.count) values"
            throw FerryXMLQueryError("FORG0006", "\(what) has no effective boolean value")
        }
        return truth
    }

    /// The item's string value, charged to the step budget.
    func text(of item: Item) throws -> String {
        if let node = item.node { try charge(node.arena.end(of: node.index) - node.index) }
        let text: String = item.text(in: dialect)
        try charge(bytes: text.utf8.count)
        return text
    }

    /// The item's typed value. Its text is charged to the step budget, since the caller is about to read it.
    func atomize(_ item: Item) throws -> Item {
        guard let node = item.node else {
            try charge(bytes: item.asString?.utf8.count ?? 0)
            return item
        }
        let text: String = try text(of: item)
        return node.kind == .comment || node.kind == .processingInstruction ? .string(text) : .untyped(text)
    }

    func atomize(_ items: [Item]) throws -> [Item] {
        try charge(items: items.count)
        return try items.map(atomize)
    }

    /// The typed value of a sequence that may have one item at most.
    func single(_ items: [Item]) throws -> Item? {
        guard items.count <= 1 else {
            throw FerryXMLQueryError.type("One value is needed, not a sequence of \(items.count)")
        }
        return try items.first.map(atomize)
    }

    /// XPath 1.0's `number()`.
    func xpathNumber(_ items: [Item]) throws -> Double { try items.first.map(atomize)?.number(in: .xpath) ?? .nan }

    func matches(_ items: [Item], _ type: SequenceType) throws -> Bool {
        guard type.counts.contains(items.count) else { return false }
        if case .any = type.item { return true }
        try charge(items.count)
        return items.allSatisfy { item in
            switch type.item {
            case .any: true
            case .node(let test): item.node.map { matches($0, test) } == true
            case .atomic(let atomic): item.type.map(atomic.includes) == true
            }
        }
    }

    func check(_ items: [Item], is type: SequenceType?, for role: @autoclosure () -> String = "The variable") throws {
        guard let type, try !matches(items, type) else { return }
        throw FerryXMLQueryError.type("\(role()) must be \(type.spelling.excerpt()), not \(Self.describe(items))")
    }

    func treat(_ items: [Item], as type: SequenceType) throws -> [Item] {
        guard try !matches(items, type) else { return items }
        throw FerryXMLQueryError("XPDY0050", "Cannot treat \(Self.describe(items)) as \(type.spelling.excerpt())")
    }

    /// The function conversion rules (XQuery 1.0 3.1.5).
    func convert(_ items: [Item], to type: SequenceType?, for role: @autoclosure () -> String) throws -> [Item] {
        var items: [Item] = items
        if case .atomic(let wanted) = type?.item {
            items = try atomize(items).map { item in
                let isPromoted: Bool =
                    switch (item.type, wanted) {
                    case (.untypedAtomic, _), (.anyURI, .string): true
                    case (_, .double): item.isNumeric
                    case (let type?, .float): AtomicType.decimal.includes(type)
                    default: false
                    }
                return isPromoted ? try item.cast(to: wanted) : item
            }
        }
        try check(items, is: type, for: role())
        return items
    }

    func cast(_ items: [Item], to type: AtomicType, allowsEmpty: Bool) throws -> [Item] {
        guard let item = try single(items) else {
            guard allowsEmpty else { throw FerryXMLQueryError.type("An empty sequence cannot be cast to \(type.name)") }
            return []
        }
        try charge(16)
        return [try item.cast(to: type)]
    }

    func isCastable(_ items: [Item], to type: AtomicType, allowsEmpty: Bool) throws -> Bool {
        do {
            _ = try cast(items, to: type, allowsEmpty: allowsEmpty)
            return true
        } catch FerryXMLQueryError.Code.evaluationFailed {
            return false
        }
    }

    private static func describe(_ items: [Item]) -> String {
        items.count == 1
            ? items[0].typeName : items.isEmpty ? "an empty sequence" : "a sequence of \(items.count) items"
    }
}
