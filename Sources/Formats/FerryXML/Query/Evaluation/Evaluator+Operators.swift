extension Evaluator {
    func calculate(_ first: Expression, _ rest: [(Arithmetic, Expression)], _ focus: Focus) throws -> [Item] {
        guard var result = try operand(first, focus) else { return [] }
        for (arithmetic, expression): (Arithmetic, Expression) in rest {
            guard let right = try operand(expression, focus) else { return [] }
            result = try arithmetic.apply(result, right)
        }
        return [result]
    }

    func sign(_ expression: Expression, isNegative: Bool, _ focus: Focus) throws -> [Item] {
        guard let number = try operand(expression, focus)?.numeric() else { return [] }
        return [isNegative ? try number.negated() : number]
    }

    func range(_ first: Expression, _ last: Expression, _ focus: Focus) throws -> [Item] {
        guard
            case .integer(let low, _) = try convert(evaluate(first, focus), to: .optional(.integer), for: "A bound")
                .first,
            case .integer(let high, _) = try convert(evaluate(last, focus), to: .optional(.integer), for: "A bound")
                .first,
            low <= high
        else { return [] }
        try charge(items: Int(clamping: Int128(high) - Int128(low) + 1))
        return (low...high).map { .integer($0) }
    }

    private func operand(_ expression: Expression, _ focus: Focus) throws -> Item? {
        let items: [Item] = try evaluate(expression, focus)
        guard dialect == .xquery else { return .double(try xpathNumber(items)) }
        return try single(items).map { $0.type == .untypedAtomic ? try $0.numeric() : $0 }
    }

    func compareValues(_ comparison: Comparison, _ left: Expression, _ right: Expression, _ focus: Focus) throws
        -> [Item]
    {
        guard let left = try single(evaluate(left, focus)), let right = try single(evaluate(right, focus)) else {
            return []
        }
        return [.boolean(comparison.holds(try Ordering(comparing: left, right)))]
    }

    func compareNodes(_ comparison: Comparison, _ left: Expression, _ right: Expression, _ focus: Focus) throws
        -> [Item]
    {
        let nodes: [FerryXMLTree.Node] = try [left, right].compactMap {
            try convert(evaluate($0, focus), to: .optionalNode, for: "An operand of is, << or >>").first?.node
        }
        guard nodes.count == 2 else { return [] }
        return [
            .boolean(comparison.holds(nodes[0] == nodes[1] ? .equal : nodes[0].precedes(nodes[1]) ? .less : .greater))
        ]
    }

    /// Whether any pair of items satisfies the comparison.
    func compare(_ comparison: Comparison, _ left: [Item], _ right: [Item]) throws -> Bool {
        if dialect == .xpath, left.first?.type == .boolean || right.first?.type == .boolean {
            return try compareWithBoolean(comparison, left, right)
        }
        if left.count == 1, right.count == 1 { return try holds(comparison, atomize(left[0]), atomize(right[0])) }
        let (left, right): ([Item], [Item]) = (try atomize(left), try atomize(right))
        if comparison == .equal, min(left.count, right.count) > 8, let first = Self.texts(left),
            let second = Self.texts(right)
        {
            return !Set(first).isDisjoint(with: second)
        }
        return try left.contains { first in
            try right.contains { second in
                try charge(bytes: 16 + (first.asString?.utf8.count ?? 0) + (second.asString?.utf8.count ?? 0))
                return try holds(comparison, first, second)
            }
        }
    }

    private static func texts(_ items: [Item]) -> [[UInt8]]? {
        items.allSatisfy { $0.asString != nil && $0.type != .anyURI } ? items.map { Array($0.text().utf8) } : nil
    }

    /// In XPath 1.0, a node-set beside a boolean stands for whether it has nodes (section 3.4).
    private func compareWithBoolean(_ comparison: Comparison, _ left: [Item], _ right: [Item]) throws -> Bool {
        let numbers: [Double] = try [left, right].map { side in
            comparison.isEquality || side.first?.type == nil ? try truth(of: side) ? 1 : 0 : try xpathNumber(side)
        }
        return comparison.holds(Ordering(numbers[0], numbers[1]))
    }

    private func holds(_ comparison: Comparison, _ left: Item, _ right: Item) throws -> Bool {
        if dialect == .xpath, !comparison.isEquality || left.isNumeric || right.isNumeric {
            return comparison.holds(Ordering(left.number(in: .xpath), right.number(in: .xpath)))
        }
        return comparison.holds(try Ordering(comparing: Self.adapt(left, to: right), Self.adapt(right, to: left)))
    }

    /// Text from a document takes the type of what it is compared with.
    private static func adapt(_ item: Item, to other: Item) throws -> Item {
        guard case .untyped = item, let type = other.type, type != .string else { return item }
        return try item.cast(to: other.isNumeric ? .double : type)
    }
}
