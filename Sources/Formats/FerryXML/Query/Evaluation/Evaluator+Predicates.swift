extension Evaluator {
    func filter(_ base: Expression, by predicates: [Expression], _ focus: Focus) throws -> [Item] {
        try predicates.reduce(itemsToFilter(base, focus)) { try filter($0, by: $1) }
    }

    func filter(_ base: Expression, by predicate: Expression, _ joins: [Join], _ focus: Focus) throws -> [Item] {
        let items: [Item] = try itemsToFilter(base, focus)
        let offsets: [Int]? = try candidates(among: items, for: joins, focus) { Focus(on: $0, of: items) }
        return try offsets.map { try keep($0, of: items, where: predicate) } ?? filter(items, by: predicate)
    }

    func filterSiblings(_ base: Expression, by predicates: [Expression], _ focus: Focus) throws -> [Item] {
        let nodes: [Item] = try evaluate(base, focus)
        try charge(items: 2 * nodes.count)
        var kept: [Item] = []
        var families: [FerryXMLTree.Node?: [Item]] = Dictionary(grouping: nodes) { $0.node?.parent }
        // In the nodes' order, so that the same error comes first in every run.
        for node: Item in nodes {
            guard let siblings = families.removeValue(forKey: node.node?.parent) else { continue }
            try append(predicates.reduce(siblings) { try filter($0, by: $1) }, to: &kept)
        }
        return try inDocumentOrder(kept)
    }

    func filter(_ items: [Item], by predicate: Expression) throws -> [Item] {
        guard !items.isEmpty else { return [] }
        // The value is the same for every item, so `$list[$i + 1]` is a look-up.
        if predicate.ignoresFocus, case let value = try evaluate(predicate, Focus()), value.count == 1,
            let position = value[0].asDouble
        {
            guard let index = Int(exactly: position), index >= 1, index <= items.count,
                Ordering(items: value[0], .integer(index)) == .equal
            else { return [] }
            return [items[index - 1]]
        }
        return try keep(items.indices, of: items, where: predicate)
    }

    private func itemsToFilter(_ base: Expression, _ focus: Focus) throws -> [Item] {
        let items: [Item] = try evaluate(base, focus)
        // An XPath value is all nodes or a single other item, so checking its first item is enough.
        if dialect == .xpath, items.first?.type != nil {
            try check(items, is: .nodes, for: "The input of a predicate")
        }
        return items
    }

    private func keep(_ offsets: some Sequence<Int>, of items: [Item], where predicate: Expression) throws -> [Item] {
        var kept: [Item] = []
        for offset: Int in offsets {
            let value: [Item] = try evaluate(predicate, Focus(on: offset, of: items))
            let isPosition: Bool = value.count == 1 && value[0].isNumeric
            if isPosition ? Ordering(items: value[0], .integer(offset + 1)) == .equal : try truth(of: value) {
                kept.append(items[offset])
            }
        }
        return kept
    }
}

extension Focus {
    fileprivate init(on offset: Int, of items: [Item]) {
        self.init(item: items[offset], position: offset + 1, size: items.count)
    }
}

extension Expression {
    fileprivate var ignoresFocus: Bool {
        switch self {
        case .literal, .local, .global: true
        case .memoised(let key, _): key.focus == .none
        default: false
        }
    }
}
