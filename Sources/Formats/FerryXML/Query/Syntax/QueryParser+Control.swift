extension QueryParser {
    /// A FLWOR, quantified, `if` or `typeswitch` expression, if one comes next.
    func parseControl() throws -> Expression? {
        if try sees("for", "$") || sees("let", "$") { return try scoped(parseFLWOR) }
        if try sees("some", "$") || sees("every", "$") { return try scoped(parseQuantified) }
        if try accept("typeswitch", "(") { return try parseTypeswitch() }
        if try sees("for", "tumbling") || sees("for", "sliding") { throw laterFeature("The window clause") }
        // `If(…)` could be a call only where the query has a default function namespace of its own.
        guard try sees("if", "("), isAt("if") || functionNamespace == Self.functionsURI, try accept("if", "(") else {
            return nil
        }
        let condition: Expression = try parseExpression()
        try expect(")")
        try expect("then")
        let consequence: Expression = try parseSingle()
        try expect("else")
        return .conditional(condition, then: consequence, else: try parseSingle())
    }

    func checkCollation(_ uri: String, standardCode: String) throws {
        guard uri != Self.codePointCollation else { return }
        throw FerryXMLQueryError.unsupportedCollation(uri, standardCode: standardCode)
    }

    private func parseFLWOR() throws -> Expression {
        var flwor = FLWOR()
        while try sees("for", "$") || sees("let", "$") {
            let isLoop: Bool = try expect("for", or: "let")
            repeat {
                flwor.bindings.append(try parseBinding(isLoop: isLoop, allowsPosition: isLoop))
            } while try accept(",")
        }
        if try accept("where") { flwor.condition = try parseSingle() }
        if try accept("order", "by") || accept("stable", "order", "by") {
            repeat { flwor.order.append(try parseSortKey()) } while try accept(",")
        }
        if try sees("for", "$") || sees("let", "$") || sees("where") || sees("order", "by") {
            throw laterFeature("A clause outside the order for, let, where, order by")
        }
        try expect("return")
        flwor.result = try parseSingle()
        return .flwor(flwor)
    }

    private func parseBinding(isLoop: Bool, allowsPosition: Bool) throws -> Binding {
        let name: FerryXMLName = try expectVariableName()
        let type: SequenceType? = try parseTypeDeclaration()
        let counter: FerryXMLName? = try allowsPosition && accept("at") ? expectVariableName() : nil
        guard counter != name else {
            throw FerryXMLQueryError("XQST0089", "$\(name) names both an item and its position")
        }
        try expect(isLoop ? "in" : ":=")
        let value: Expression = try parseSingle()
        try declare(name)
        if let counter { try declare(counter) }
        return Binding(isLoop: isLoop, hasPosition: counter != nil, type: type, value: value)
    }

    private func parseSortKey() throws -> FLWOR.SortKey {
        let value: Expression = try parseSingle()
        let isDescending: Bool = try !accept("ascending") && accept("descending")
        let isGreatest: Bool = try accept("empty") ? expect("greatest", or: "least") : isEmptyGreatest
        if try accept("collation") { try checkCollation(expectString(), standardCode: "XQST0076") }
        return FLWOR.SortKey(value: value, isDescending: isDescending, isEmptyGreatest: isGreatest)
    }

    private func parseQuantified() throws -> Expression {
        let isEvery: Bool = try expect("every", or: "some")
        var bindings: [Binding] = []
        repeat { bindings.append(try parseBinding(isLoop: true, allowsPosition: false)) } while try accept(",")
        try expect("satisfies")
        return .quantified(isEvery: isEvery, bindings, try parseSingle())
    }

    private func parseTypeswitch() throws -> Expression {
        let operand: Expression = try parseExpression()
        try expect(")")
        guard try sees("case") else { throw expected("'case'") }
        var cases: [(SequenceType?, Expression)] = []
        while true {
            let hasType: Bool = try expect("case", or: "default")
            let name: FerryXMLName? = try sees("$") ? expectVariableName() : nil
            if hasType, name != nil { try expect("as") }
            let type: SequenceType? = hasType ? try parseSequenceType() : nil
            try expect("return")
            try scoped {
                try declare(name)
                cases.append((type, try parseSingle()))
            }
            if !hasType { return .typeswitch(operand, cases) }
        }
    }
}

extension FerryXMLQueryError {
    static func unsupportedCollation(_ uri: String, standardCode: String) -> FerryXMLQueryError {
        .unsupported("The collation \"\(uri.excerpt(80))\"", standardCode: standardCode)
    }
}
