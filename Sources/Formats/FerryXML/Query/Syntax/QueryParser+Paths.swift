extension QueryParser {
    private static let anyDescendant: Expression = .step(Step(axis: .descendantOrSelf, test: NodeTest()))

    func parsePath() throws -> Expression {
        var steps: [Expression] = []
        if try sees("/") {
            steps = [.root]
            if try !sees("//"), try !lookingAhead({ try take("/") && startsStep() }) {
                position += 1
                return .root
            }
        } else {
            steps = [try parseStep(isFirst: true)]
        }
        while try accept("/") {
            let isDeep: Bool = take("/")
            let next: Expression = try parseStep(isFirst: false)
            // One walk gives `//name` in document order, without first listing every node of the tree.
            if isDeep, case .step(var step) = next, step.axis == .child, !step.isPositional {
                step.axis = .descendant
                steps.append(.step(step))
            } else {
                steps += isDeep ? [Self.anyDescendant, next] : [next]
            }
        }
        return steps.count == 1 ? steps[0] : .path(steps)
    }

    private func startsStep() throws -> Bool {
        try skipSpace()
        guard let scalar = current else { return false }
        return scalar.isNameStart || (isXQuery ? "*@.$(<\"'0123456789" : "*@.").unicodeScalars.contains(scalar)
    }

    private func parseStep(isFirst: Bool) throws -> Expression {
        if isXQuery || isFirst, let primary = try parsePrimary() {
            let predicates: [Expression] = try parsePredicates()
            return predicates.isEmpty ? primary : .filter(primary, predicates: predicates)
        }
        var step: Step
        if try accept("..") {
            step = Step(axis: .parent, test: NodeTest())
        } else if try accept(".") {
            step = Step(axis: .itself, test: NodeTest())
        } else {
            let axis: Axis? = try parseAxis()
            let test: NodeTest = try parseKindTest() ?? parseNameTest(kind: (axis ?? .child).principalKind)
            step = Step(axis: axis ?? (test.kind == .attribute ? .attribute : .child), test: test)
        }
        let callsBefore: Int = positionCallCount
        step.predicates = try parsePredicates()
        step.isPositional = positionCallCount > callsBefore || step.predicates.contains(where: \.mayBeNumber)
        return .step(step)
    }

    private func parsePredicates() throws -> [Expression] {
        var predicates: [Expression] = []
        while try accept("[") {
            predicates.append(try parseExpression())
            try expect("]")
        }
        return predicates
    }

    private func parseAxis() throws -> Axis? {
        if try accept("@") { return .attribute }
        guard try lookingAhead({ try takeNCName() != nil && accept("::") }), let name = takeNCName() else { return nil }
        guard let axis = Axis(rawValue: name), axis != .namespace || !isXQuery else {
            throw syntaxError("There is no axis '\(name.excerpt())'")
        }
        try expect("::")
        return axis
    }

    private func parseNameTest(kind: FerryXMLTree.Node.Kind) throws -> NodeTest {
        if try accept("*") {
            guard current == ":", peek(1)?.isNameStart == true else { return NodeTest(kind: kind) }
            position += 1
            return NodeTest(kind: kind, local: takeNCName())
        }
        guard let name = takeName() else { throw expected("an expression") }
        if name.prefix.isEmpty, take(":*") {
            return NodeTest(kind: kind, namespace: namespace(ofPrefix: name.local, kind: kind))
        }
        return NodeTest(kind: kind, namespace: namespace(ofPrefix: name.prefix, kind: kind), local: name.local)
    }

    /// Nil where an axis step comes next.
    private func parsePrimary() throws -> Expression? {
        try skipSpace()
        switch current {
        case "$": return try parseVariable()
        case "\"", "'": return .literal([.string(try expectString())])
        case "." where peek(1)?.isDigit == true, _ where current?.isDigit == true:
            return .literal([try takeNumber()])
        case "." where peek(1) != ".":
            position += 1
            return .contextItem
        case "(":
            if isXQuery, peek(1) == "#" { throw FerryXMLQueryError.unsupported("An extension expression (a pragma)") }
            position += 1
            if try isXQuery && accept(")") { return .literal([]) }
            let inner: Expression = try parseExpression()
            try expect(")")
            // A step in parentheses must not be mistaken for one that its path may rewrite.
            if case .step = inner { return .path([inner]) }
            return inner
        case "<" where isXQuery: return .constructor(try parseDirectConstructor())
        case "[" where isXQuery: throw laterFeature("An array")
        default: return try parseNamedPrimary()
        }
    }

    private func parseNamedPrimary() throws -> Expression? {
        let start: Int = position
        guard let name = takeName() else { return nil }
        let end: Int = position
        if isXQuery, name.prefix.isEmpty, let expression = try parseBraced(after: name.local) { return expression }
        guard try sees("("), !name.prefix.isEmpty || !isKindTest(name.local) else {
            position = start
            return nil
        }
        if isXQuery, name.prefix.isEmpty {
            if name.local == "switch" { throw laterFeature("The switch expression") }
            if name.local == "function" { throw laterFeature("An inline function") }
            if ["if", "typeswitch", "item", "empty-sequence"].contains(name.local) {
                throw syntaxError("'\(name.local)' needs parentheses around it here")
            }
        }
        position = end
        return try parseCall(of: name)
    }
}

extension Expression {
    /// False only where it is certain that, as a predicate, this is not a position.
    fileprivate var mayBeNumber: Bool {
        switch self {
        case .step, .combination, .and, .or, .generalComparison, .valueComparison, .nodeComparison, .quantified: false
        case .path(let steps): steps.last?.mayBeNumber ?? true
        case .builtIn(let function, _):
            !["not", "contains", "starts-with", "ends-with", "matches"].contains(function.name)
        default: true
        }
    }
}
