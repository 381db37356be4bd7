// From the loosest operator to the tightest.
extension QueryParser {
    func parseExpression() throws -> Expression {
        var parts: [Expression] = []
        repeat { parts.append(try parseSingle()) } while try isXQuery && accept(",")
        return parts.count == 1 ? parts[0] : .sequence(parts)
    }

    func parseSingle() throws -> Expression { try nested { try (isXQuery ? parseControl() : nil) ?? parseOr() } }

    private func parseOr() throws -> Expression {
        var parts: [Expression] = []
        repeat { parts.append(try parseAnd()) } while try accept("or")
        return parts.count == 1 ? parts[0] : .or(parts)
    }

    private func parseAnd() throws -> Expression {
        var parts: [Expression] = []
        repeat {
            parts.append(try isXQuery ? parseComparison() : parseXPathComparison(isEquality: true))
        } while try accept("and")
        return parts.count == 1 ? parts[0] : .and(parts)
    }

    /// XPath 1.0's comparisons chain, and `<` binds tighter than `=`.
    private func parseXPathComparison(isEquality: Bool) throws -> Expression {
        func operand() throws -> Expression { try isEquality ? parseXPathComparison(isEquality: false) : parseSum() }
        var left: Expression = try operand()
        var length: Int = 0
        while let comparison = try Comparison.allCases.first(where: {
            try $0.isEquality == isEquality && accept($0.rawValue)
        }) {
            length += 1
            left = .generalComparison(comparison, left, try nested(levels: length, operand))
        }
        return left
    }

    private func parseComparison() throws -> Expression {
        let left: Expression = try parseRange()
        if try sees("=>") { return left }
        for (token, comparison): (String, Comparison) in [("<<", .less), (">>", .greater), ("is", .equal)] {
            if try accept(token) { return .nodeComparison(comparison, left, try parseRange()) }
        }
        for comparison: Comparison in Comparison.allCases {
            if try accept(comparison.rawValue) { return .generalComparison(comparison, left, try parseRange()) }
            if try accept(comparison.keyword) { return .valueComparison(comparison, left, try parseRange()) }
        }
        return left
    }

    private func parseRange() throws -> Expression {
        let first: Expression = try parseSum()
        return try accept("to") ? .range(first, parseSum()) : first
    }

    private func parseSum() throws -> Expression { try parseArithmetic([.add, .subtract], operand: parseProduct) }

    private func parseProduct() throws -> Expression {
        isXQuery
            ? try parseArithmetic([.multiply, .divide, .integerDivide, .modulo], operand: parseUnion)
            : try parseArithmetic([.multiply, .divide, .modulo]) { try parseSigned(parseUnion) }
    }

    private func parseArithmetic(_ operators: [Arithmetic], operand: () throws -> Expression) throws -> Expression {
        let first: Expression = try operand()
        var rest: [(Arithmetic, Expression)] = []
        while let found = try operators.first(where: { try accept($0.rawValue) }) {
            rest.append((found, try operand()))
        }
        return rest.isEmpty ? first : .arithmetic(first, rest)
    }

    private func parseUnion() throws -> Expression {
        isXQuery
            ? try parseCombination(["|": .union, "union": .union], operand: parseIntersection)
            : try parseCombination(["|": .union], operand: parsePath)
    }

    private func parseIntersection() throws -> Expression {
        try parseCombination(["intersect": .intersect, "except": .except], operand: parseTypeOperators)
    }

    private func parseCombination(_ operators: KeyValuePairs<String, SetOperation>, operand: () throws -> Expression)
        throws -> Expression
    {
        let first: Expression = try operand()
        var rest: [(SetOperation, Expression)] = []
        while try !sees("||"), let found = try operators.first(where: { try accept($0.key) }) {
            rest.append((found.value, try operand()))
        }
        return rest.isEmpty ? first : .combination(first, rest)
    }

    private func parseTypeOperators() throws -> Expression {
        var operand: Expression = try parseSigned(parsePath)
        if try accept("cast", "as") { operand = try .cast(operand, parseCastTarget(), allowsEmpty: accept("?")) }
        if try accept("castable", "as") {
            operand = try .castable(operand, parseCastTarget(), allowsEmpty: accept("?"))
        }
        if try accept("treat", "as") { operand = .treat(operand, try parseSequenceType()) }
        if try accept("instance", "of") { operand = .instanceOf(operand, try parseSequenceType()) }
        return operand
    }

    private func parseSigned(_ operand: () throws -> Expression) throws -> Expression {
        var isNegative: Bool?
        while true {
            if try accept("-") {
                isNegative = isNegative != true
            } else if try isXQuery && accept("+") {
                isNegative = isNegative == true
            } else {
                let value: Expression = try operand()
                return isNegative.map { .sign(isNegative: $0, value) } ?? value
            }
        }
    }
}
