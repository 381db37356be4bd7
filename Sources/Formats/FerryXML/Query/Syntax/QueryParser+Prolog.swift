extension QueryParser {
    private static let refusedDeclarations: [(tokens: [String], name: String)] = [
        (["import", "schema"], "Importing a schema"), (["import", "module"], "Importing a module"),
        (["module", "namespace"], "A library module"), (["declare", "base-uri"], "declare base-uri"),
        (["declare", "option"], "declare option"), (["declare", "context"], "declare context item"),
        (["declare", "decimal-format"], "declare decimal-format"), (["declare", "updating"], "XQuery Update"),
        (["declare", "%"], "An annotation"),
    ]

    /// The settings that may each be declared once, with the error for a second time.
    private static let settings: [(tokens: [String], repeatCode: String)] = [
        (["boundary-space"], "XQST0068"), (["default", "element", "namespace"], "XQST0066"),
        (["default", "function", "namespace"], "XQST0066"), (["default", "order", "empty"], "XQST0069"),
        (["default", "collation"], "XQST0038"), (["construction"], "XQST0067"), (["ordering"], "XQST0065"),
        (["copy-namespaces"], "XQST0055"),
    ]

    func parseProlog() throws {
        if try accept("xquery", "version") {
            let version: String = try expectString()
            guard version == "1.0" else {
                throw FerryXMLQueryError.unsupported("XQuery version \(version.excerpt())", standardCode: "XQST0031")
            }
            if try accept("encoding") { _ = try expectString() }
            try expect(";")
        }
        var seen: Set<String> = []
        while try parseSetting(seen: &seen) { try expect(";") }
        while try parseDeclaration() { try expect(";") }
        if let refused = try Self.refusedDeclarations.first(where: { try accept($0.tokens) }) {
            throw FerryXMLQueryError.unsupported(refused.name)
        }
    }

    private func parseSetting(seen: inout Set<String>) throws -> Bool {
        if try accept("declare", "namespace") {
            try skipSpace()
            guard let prefix = takeNCName() else { throw expected("a prefix") }
            try expect("=")
            let uri: String = try expectString().collapsingXMLSpace
            guard prefix != "xml" else { throw FerryXMLQueryError("XQST0070", "The prefix xml cannot be declared") }
            try checkBinding(of: prefix, to: uri)
            guard seen.insert("xmlns:" + prefix).inserted else {
                throw FerryXMLQueryError("XQST0033", "The prefix '\(prefix.excerpt())' is declared twice")
            }
            namespaces[prefix] = uri.isEmpty ? nil : uri
            return true
        }
        guard let setting = try Self.settings.first(where: { try accept(["declare"] + $0.tokens) }) else {
            return false
        }
        let name: String = setting.tokens.joined(separator: " ")
        guard seen.insert(name).inserted else {
            throw FerryXMLQueryError(setting.repeatCode, "'\(name)' is declared twice")
        }
        try parseValue(ofSetting: name)
        return true
    }

    private func parseValue(ofSetting name: String) throws {
        switch name {
        case "boundary-space": preservesBoundarySpace = try expect("preserve", or: "strip")
        case "default element namespace":
            namespaces[""] = try expectString().collapsingXMLSpace
            try checkBinding(of: "", to: namespaces[""] ?? "")
        case "default function namespace": functionNamespace = try expectString().collapsingXMLSpace
        case "default order empty": isEmptyGreatest = try expect("greatest", or: "least")
        case "default collation": try checkCollation(expectString(), standardCode: "XQST0038")
        case "construction":
            guard try expect("strip", or: "preserve") else {
                throw FerryXMLQueryError.unsupported("declare construction preserve, which keeps schema types,")
            }
        // Results are in order either way.
        case "ordering": _ = try expect("ordered", or: "unordered")
        default:
            let preserves: Bool = try expect("preserve", or: "no-preserve")
            try expect(",")
            guard try expect("inherit", or: "no-inherit"), preserves else {
                throw FerryXMLQueryError.unsupported("declare copy-namespaces, other than preserve and inherit,")
            }
        }
    }

    func checkBinding(of prefix: String, to uri: String) throws {
        guard prefix == "xmlns" || uri == FerryXMLName.xmlnsURI || (prefix == "xml") != (uri == FerryXMLName.xmlURI)
        else {
            return
        }
        throw FerryXMLQueryError("XQST0070", "The prefixes xml and xmlns, and their namespaces, cannot be rebound")
    }

    private func parseDeclaration() throws -> Bool {
        if try accept("declare", "variable") {
            var global = Program.Global(name: try expectVariableName())
            global.type = try parseTypeDeclaration()
            if try expect(":=", or: "external") { global.value = try parseSingle() }
            if global.value == nil, try sees(":=") { throw laterFeature("A default for an external variable") }
            guard globalIndices[global.name] == nil else {
                throw FerryXMLQueryError("XQST0049", "$\(global.name) is declared twice, or used before it is declared")
            }
            addGlobal(global)
            return true
        }
        guard try accept("declare", "function") else { return false }
        try scoped(parseFunction)
        return true
    }

    private func parseFunction() throws {
        let name: FerryXMLName = try resolve(expectName(), defaultURI: functionNamespace)
        guard !name.uri.isEmpty else { throw FerryXMLQueryError("XQST0060", "The function \(name) needs a namespace") }
        guard
            ![Self.functionsURI, Self.schemaURI, FerryXMLName.xmlURI, FerryXMLName.schemaInstanceURI].contains(name.uri)
        else {
            throw FerryXMLQueryError(
                "XQST0045", "The function's namespace is reserved; call it local:\(name.localName)")
        }
        var parameters: [SequenceType?] = []
        try expect("(")
        while try !accept(")") {
            if !parameters.isEmpty { try expect(",") }
            let parameter: FerryXMLName = try expectVariableName()
            guard !variables.contains(parameter) else {
                throw FerryXMLQueryError("XQST0039", "Two parameters are called $\(parameter)")
            }
            try declare(parameter)
            parameters.append(try parseTypeDeclaration())
        }
        let result: SequenceType? = try parseTypeDeclaration()
        if try sees("external") { throw FerryXMLQueryError.unsupported("An external function") }
        let index: Int = functionIndex(of: name, arity: parameters.count)
        guard program.functions[index] == nil else {
            throw FerryXMLQueryError("XQST0034", "The function \(name) is declared twice")
        }
        let body: Expression = try parseEnclosed()
        program.functions[index] = Program.Function(name: name, parameters: parameters, result: result, body: body)
    }
}
