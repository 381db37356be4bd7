extension BuiltIn {
    static let sequences: [BuiltIn] = [
        BuiltIn("true", [], xpath: true) { _ in [.boolean(true)] },
        BuiltIn("false", [], xpath: true) { _ in [.boolean(false)] },
        BuiltIn("boolean", [.items], xpath: true) { [.boolean(try $0.evaluator.truth(of: $0[0]))] },
        BuiltIn("not", [.items], xpath: true) { [.boolean(try !$0.evaluator.truth(of: $0[0]))] },
        BuiltIn("position", [], xpath: true) {
            _ = try $0.focus.requiredItem()
            return $0.number($0.focus.position)
        },
        BuiltIn("last", [], xpath: true) {
            _ = try $0.focus.requiredItem()
            return $0.number($0.focus.size)
        },
        BuiltIn("count", [.items], xpath: true) {
            if $0.evaluator.dialect == .xpath {
                try $0.evaluator.check($0[0], is: .nodes, for: "The argument of count")
            }
            return $0.number($0[0].count)
        },
        BuiltIn("empty", [.items]) { [.boolean($0[0].isEmpty)] },
        BuiltIn("exists", [.items]) { [.boolean(!$0[0].isEmpty)] },
        BuiltIn("data", [.values]) { $0[0] },
        BuiltIn("unordered", [.items]) { $0[0] },
        BuiltIn("reverse", [.items]) { try $0.copy($0[0].reversed()) },
        BuiltIn("subsequence", [.items, .one(.double), .one(.double)], .optionalLast) {
            try $0.copy($0[0][$0.selection(among: $0[0].count)])
        },
        BuiltIn("remove", [.items, .one(.integer)]) {
            var items: [Item] = try $0.copy($0[0])
            if $0.integer(1) >= 1, $0.integer(1) <= items.count { items.remove(at: $0.integer(1) - 1) }
            return items
        },
        BuiltIn("insert-before", [.items, .one(.integer), .items]) {
            let index: Int = min(max($0.integer(1), 1) - 1, $0[0].count)
            try $0.evaluator.charge(items: $0[0].count + $0[2].count)
            return $0[0][..<index] + $0[2] + $0[0][index...]
        },
        BuiltIn("index-of", [.values, .one(.anyAtomicType)], .collation) { call in
            call[0].indices.filter { Ordering(items: call[0][$0], call[1][0]) == .equal }.map { .integer($0 + 1) }
        },
        BuiltIn("distinct-values", [.values], .collation, body: distinctValues),
        BuiltIn("deep-equal", [.items, .items], .collation) { call in
            [
                .boolean(
                    try call[0].count == call[1].count && zip(call[0], call[1]).allSatisfy(call.evaluator.isDeepEqual))
            ]
        },
        cardinality("zero-or-one", 0...1, standardCode: "FORG0003"),
        cardinality("one-or-more", 1...Int.max, standardCode: "FORG0004"),
        cardinality("exactly-one", 1...1, standardCode: "FORG0005"),
        BuiltIn("error", [.items], .repeatedLast) {
            let message: String = $0.arguments.count > 1 ? $0.string(1).excerpt(200) : "The query called error()"
            throw FerryXMLQueryError("FOER0000", message)
        },
    ]

    private static func cardinality(_ name: String, _ counts: ClosedRange<Int>, standardCode: String) -> BuiltIn {
        BuiltIn(name, [.items]) {
            guard counts.contains($0[0].count) else {
                throw FerryXMLQueryError(standardCode, "\(name) was given \($0[0].count) items")
            }
            return $0[0]
        }
    }

    private static func distinctValues(_ call: Call) throws -> [Item] {
        // Values that may be equal must share a bucket, and beside a float, numbers compare as floats.
        let hasFloat: Bool = call[0].contains { $0.type == .float }
        var buckets: [Int: [Item]] = [:]
        return try call[0].filter { item in
            var key: Int = item.isNaN ? 0 : item.asDouble.map { hasFloat ? Float($0).hashValue : $0.hashValue } ?? 0
            if let text = item.asString { key = Array(text.utf8).hashValue }
            if case .moment(let moment) = item {
                key = moment.secondsSince1970 &* 1_000_000_000 &+ Int(moment.nanoseconds)
            }
            try call.evaluator.charge(8 + (buckets[key]?.count ?? 0))
            guard buckets[key]?.contains(where: item.isSameValue) != true else { return false }
            buckets[key, default: []].append(item)
            return true
        }
    }
}

extension Call {
    fileprivate func copy(_ items: some Collection<Item>) throws -> [Item] {
        try evaluator.charge(items: items.count)
        return Array(items)
    }
}

extension Evaluator {
    fileprivate func isDeepEqual(_ left: Item, _ right: Item) throws -> Bool {
        guard let first = left.node, let second = right.node else {
            return try left.node == nil && right.node == nil && atomize(left).isSameValue(as: atomize(right))
        }
        var pending: [(FerryXMLTree.Node, FerryXMLTree.Node)] = [(first, second)]
        while let (first, second) = pending.popLast() {
            guard first.kind == second.kind, first.name == second.name else { return false }
            guard first.kind == .element || first.kind == .document else {
                guard try text(of: .node(first)).isSame(as: text(of: .node(second))) else { return false }
                continue
            }
            let (ours, theirs): ([FerryXMLTree.Node], [FerryXMLTree.Node]) = (
                try parts(of: first), try parts(of: second)
            )
            guard ours.count == theirs.count else { return false }
            pending += zip(ours, theirs)
        }
        return true
    }

    /// The attributes in a fixed order, then the children that `deep-equal` looks at.
    private func parts(of node: FerryXMLTree.Node) throws -> [FerryXMLTree.Node] {
        let children: [FerryXMLTree.Node] = node.children
        try charge(8 * (1 + children.count + 2 * node.arena.tag(of: node.index).count))
        func key(_ attribute: FerryXMLTree.Node) -> (String, String) {
            (attribute.name?.localName ?? "", attribute.name?.uri ?? "")
        }
        return node.attributeNodes.sorted { key($0) < key($1) }
            + children.filter { $0.kind == .element || $0.kind == .text }
    }
}
