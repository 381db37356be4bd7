extension Evaluator {
    func root(of focus: Focus) throws -> FerryXMLTree.Node {
        let root = FerryXMLTree.Node(try focus.requiredNode().arena, 0)
        guard root.kind == .document || dialect == .xpath else {
            throw FerryXMLQueryError("XPDY0050", "A path starts with /, but the context node is not in a document")
        }
        return root
    }

    func follow(_ steps: [Expression], _ focus: Focus) throws -> [Item] {
        var current: [Item] = try evaluate(steps[0], focus)
        for expression: Expression in steps.dropFirst() {
            var next: [Item] = []
            var covered: FerryXMLTree.Node?
            for (index, item): (Int, Item) in current.enumerated() {
                guard let node = item.node else {
                    throw FerryXMLQueryError(
                        "XPTY0019", "A path step can only be applied to nodes, not to \(item.typeName)")
                }
                guard case .step(let step) = expression else {
                    let inner = Focus(item: item, position: index + 1, size: current.count)
                    try append(evaluate(expression, inner), to: &next)
                    continue
                }
                // What lies below an earlier node has been found already.
                if step.axis == .descendant, !step.isPositional {
                    if covered?.contains(node) == true { continue }
                    covered = node
                }
                try append(take(step, from: node), to: &next)
            }
            let nodeCount: Int = next.count { $0.node != nil }
            guard nodeCount == 0 || nodeCount == next.count else {
                throw FerryXMLQueryError("XPTY0018", "A step of a path gives both nodes and other values")
            }
            current = nodeCount > 1 ? try inDocumentOrder(next) : next
        }
        return current
    }

    /// The step's nodes, in document order.
    func take(_ step: Step, from node: FerryXMLTree.Node) throws -> [Item] {
        // `following-sibling::a[1]` need not walk the whole axis.
        var wanted: Int = .max
        if case .literal(let items) = step.predicates.first, let position = items.first?.asDouble {
            wanted = Int(exactly: position) ?? .max
        }
        var found: [Item] = []
        try walk(step.axis, from: node) { candidate in
            try charge(1)
            guard matches(candidate, step.test) else { return true }
            try charge(items: 1, after: found.count)
            found.append(.node(candidate))
            return found.count < wanted
        }
        for predicate: Expression in step.predicates { found = try filter(found, by: predicate) }
        if step.axis.isReverse { found.reverse() }
        return found
    }

    func matches(_ node: FerryXMLTree.Node, _ test: NodeTest) -> Bool {
        if let kind = test.kind, kind != node.kind { return false }
        guard test.local != nil || test.namespace != nil, let name = node.name else { return true }
        if let local = test.local, !local.isSame(as: name.localName) { return false }
        switch test.namespace {
        case nil: return true
        case .uri(let uri): return uri.isSame(as: name.uri)
        case .documentPrefix(let index): return documentURIs[index].isSame(as: name.uri)
        }
    }

    func combine(_ first: Expression, _ rest: [(SetOperation, Expression)], _ focus: Focus) throws -> [Item] {
        func nodes(_ expression: Expression) throws -> [Item] {
            try convert(evaluate(expression, focus), to: .nodes, for: "An operand of |, intersect or except")
        }
        var result: [Item] = try nodes(first)
        for (operation, expression): (SetOperation, Expression) in rest {
            let other: [Item] = try nodes(expression)
            if operation == .union {
                try append(other, to: &result)
            } else {
                try charge(items: other.count + result.count)
                let members = Set<FerryXMLTree.Node?>(other.map(\.node))
                result.removeAll { members.contains($0.node) == (operation == .except) }
            }
        }
        return try inDocumentOrder(result)
    }

    /// Sorts nodes and drops repeats.
    func inDocumentOrder(_ items: [Item]) throws -> [Item] {
        var previous: FerryXMLTree.Node?
        let isOrdered: Bool = items.allSatisfy { item in
            defer { previous = item.node }
            return item.node.flatMap { previous?.precedes($0) } ?? true
        }
        guard !isOrdered else { return items }
        try charge(items.count * (Int.bitWidth - items.count.leadingZeroBitCount) / 2)
        var result: [Item] = []
        for node: FerryXMLTree.Node in items.compactMap(\.node).sorted(by: { $0.precedes($1) })
        where result.last?.node != node {
            result.append(.node(node))
        }
        return result
    }
}

extension FerryXMLTree.Node {
    fileprivate func contains(_ other: FerryXMLTree.Node) -> Bool {
        kind != .namespace && arena === other.arena && (index..<arena.end(of: index)).contains(other.index)
    }
}
