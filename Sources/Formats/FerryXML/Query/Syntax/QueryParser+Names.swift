extension QueryParser {
    func resolve(_ name: WrittenName, defaultURI: String = "") throws -> FerryXMLName {
        guard !name.prefix.isEmpty else { return FerryXMLName(local: name.local, uri: defaultURI) }
        guard let uri = namespaces[name.prefix] ?? (isScouting ? name.prefix : nil) else {
            throw FerryXMLQueryError.undeclaredPrefix(name.prefix)
        }
        return FerryXMLName(local: name.local, prefix: name.prefix, uri: uri)
    }

    /// The namespace of an element or attribute name in a test, which may be left to the document.
    func namespace(ofPrefix prefix: String, kind: FerryXMLTree.Node.Kind) -> NodeTest.Namespace {
        if prefix.isEmpty { return .uri(kind == .element ? namespaces[""] ?? "" : "") }
        if let uri = namespaces[prefix] ?? (isScouting ? "" : nil) { return .uri(uri) }
        if let index = documentPrefixIndices[prefix] { return .documentPrefix(index) }
        documentPrefixIndices[prefix] = program.documentPrefixes.count
        program.documentPrefixes.append(prefix)
        return .documentPrefix(program.documentPrefixes.count - 1)
    }

    func expectVariableName() throws -> FerryXMLName {
        try expect("$")
        return try resolve(expectName())
    }

    func declare(_ variable: FerryXMLName?) throws {
        guard variables.count < FerryXMLQueryLimits.maximumVariables else {
            throw FerryXMLQueryError.limit(
                "The query has more than \(FerryXMLQueryLimits.maximumVariables) variables in scope")
        }
        variables.append(variable)
    }

    /// Forgets the variables that `parse` declares.
    func scoped<Result>(_ parse: () throws -> Result) rethrows -> Result {
        let count: Int = variables.count
        defer { variables.removeLast(variables.count - count) }
        return try parse()
    }

    /// An undeclared variable is external: the caller must supply it.
    func parseVariable() throws -> Expression {
        let name: FerryXMLName = try expectVariableName()
        if let slot = variables.lastIndex(of: name) { return .local(slot) }
        if isScouting { return .contextItem }
        return .global(globalIndices[name] ?? addGlobal(Program.Global(name: name)))
    }

    @discardableResult
    func addGlobal(_ global: Program.Global) -> Int {
        globalIndices[global.name] = program.globals.count
        program.globals.append(global)
        return program.globals.count - 1
    }

    func functionIndex(of name: FerryXMLName, arity: Int) -> Int {
        let key = FunctionKey(name: name, arity: arity)
        if let known = functionIndices[key] { return known.index }
        functionIndices[key] = (program.functions.count, position)
        program.functions.append(nil)
        return program.functions.count - 1
    }

    func parseCall(of written: WrittenName) throws -> Expression {
        let start: Int = position - written.text.unicodeScalars.count
        var arguments: [Expression] = []
        try expect("(")
        if try !accept(")") {
            repeat { arguments.append(try parseSingle()) } while try accept(",")
            try expect(")")
        }
        if isScouting { return .contextItem }
        let end: Int = position
        position = start
        let call: Expression = try call(resolve(written, defaultURI: functionNamespace), arguments)
        position = end
        return call
    }

    private func call(_ name: FerryXMLName, _ arguments: [Expression]) throws -> Expression {
        switch name.uri {
        case Self.functionsURI:
            guard let function = BuiltIn.all[name.localName], isXQuery || function.isInXPath else {
                if isXQuery, BuiltIn.unsupportedNames.contains(name.localName[...]) {
                    throw FerryXMLQueryError.unsupported("The function \(name.localName)")
                }
                let isXQueryOnly: Bool = BuiltIn.all[name.localName] != nil
                throw unknownFunction(name, arity: nil, hint: isXQueryOnly ? " in XPath 1.0; XQuery has it" : "")
            }
            if function.readsPosition { positionCallCount += 1 }
            guard let arguments = function.completed(arguments, in: program.dialect) else {
                throw unknownFunction(name, arity: arguments.count)
            }
            return .builtIn(function, arguments)
        case Self.schemaURI where isXQuery:
            guard let type = try atomicType(named: name), type != .anyAtomicType, arguments.count == 1 else {
                throw unknownFunction(name, arity: arguments.count)
            }
            return .cast(arguments[0], type, allowsEmpty: true)
        default: return .call(function: functionIndex(of: name, arity: arguments.count), arguments)
        }
    }

    func unknownFunction(_ name: FerryXMLName, arity: Int?, hint: String = "") -> FerryXMLQueryError {
        let count: String = arity.map { " with \($0) argument\($0 == 1 ? "" : "s")" } ?? ""
        return FerryXMLQueryError("XPST0017", "There is no function \(name.description.excerpt())\(count)\(hint)")
    }

    func atomicType(named name: FerryXMLName) throws -> AtomicType? {
        if isScouting { return .string }
        guard name.uri == Self.schemaURI else { return nil }
        if AtomicType.unsupportedNames.contains(name.localName[...]) {
            throw FerryXMLQueryError.unsupported("The type xs:\(name.localName)")
        }
        return AtomicType(rawValue: name.localName)
    }
}

extension FerryXMLQueryError {
    static func undeclaredPrefix(_ prefix: String) -> FerryXMLQueryError {
        FerryXMLQueryError("XPST0081", "The prefix '\(prefix.excerpt())' is not declared")
    }
}
