/// Compiles XPath 1.0 and XQuery by recursive descent. XQuery's tokens depend on their place, so there is no lexer.
final class QueryParser {
    static let functionsURI: String = "http://www.w3.org/2005/xpath-functions"
    static let schemaURI: String = "http://www.w3.org/2001/XMLSchema"
    static let codePointCollation: String = functionsURI + "/collation/codepoint"

    struct FunctionKey: Hashable {
        let name: FerryXMLName
        let arity: Int
    }

    let source: [Unicode.Scalar]
    var position: Int = 0
    var program: Program

    /// The empty prefix holds the default element namespace.
    var namespaces: [String: String] = ["xml": FerryXMLName.xmlURI]
    /// Those declared by the direct constructors around this point.
    var constructorBindings: [FerryXMLName] = []
    var functionNamespace: String = functionsURI
    var preservesBoundarySpace: Bool = false
    var isEmptyGreatest: Bool = false

    /// Nil is a slot without a name.
    var variables: [FerryXMLName?] = []
    var globalIndices: [FerryXMLName: Int] = [:]
    var functionIndices: [FunctionKey: (index: Int, firstUse: Int)] = [:]
    var documentPrefixIndices: [String: Int] = [:]
    /// How many calls of `position` and `last` have been read.
    var positionCallCount: Int = 0

    /// True while a start tag is read only to find its namespace declarations, so that names cannot be resolved.
    var isScouting: Bool = false
    /// What scouting found, by the tag's position. It keeps nested tags from being read more than twice.
    var scoutedBindings: [Int: [FerryXMLName]] = [:]

    private var nesting: Int = 0
    private var stack = StackGuard()

    var isXQuery: Bool { program.dialect == .xquery }

    static func compile(_ text: String, dialect: Dialect, namespaces: [String: String]) throws -> Program {
        guard text.utf8.count <= FerryXMLQueryLimits.maximumLength else {
            throw FerryXMLQueryError.limit("The query is longer than \(FerryXMLQueryLimits.maximumLength) bytes")
        }
        let parser = QueryParser(text, dialect: dialect, namespaces: namespaces)
        do {
            return try parser.parseProgram()
        } catch var error as FerryXMLQueryError {
            error.position = Position()
            error.position?.advance(over: String(scalars: parser.source.prefix(parser.position)).utf8)
            throw error
        }
    }

    private init(_ text: String, dialect: Dialect, namespaces given: [String: String]) {
        var scalars: [Unicode.Scalar] = []
        var previous: Unicode.Scalar?
        for scalar: Unicode.Scalar in text.unicodeScalars.drop(while: { $0 == "\u{FEFF}" }) {
            // XQuery reads line ends as XML does.
            if dialect == .xpath || scalar != "\n" || previous != "\r" {
                scalars.append(dialect == .xquery && scalar == "\r" ? "\n" : scalar)
            }
            previous = scalar
        }
        source = scalars
        program = Program(dialect: dialect)
        if dialect == .xquery {
            namespaces["xs"] = Self.schemaURI
            namespaces["xsi"] = FerryXMLName.schemaInstanceURI
            namespaces["fn"] = Self.functionsURI
            namespaces["local"] = "http://www.w3.org/2005/xquery-local-functions"
        }
        namespaces.merge(given) { $1 }
    }

    private func parseProgram() throws -> Program {
        if let index = source.firstIndex(where: { !$0.isXMLCharacter }) {
            position = index
            throw syntaxError("The query has a control character")
        }
        if isXQuery { try parseProlog() }
        program.body = try parseExpression()
        try skipSpace()
        guard current == nil else { throw expected("an operator or the end of the query") }
        // A prefix that the query declares is its own, and using it out of scope is a mistake.
        if let binding = scoutedBindings.values.joined().first(where: { documentPrefixIndices[$0.localName] != nil }) {
            throw FerryXMLQueryError.undeclaredPrefix(binding.localName)
        }
        let undeclared: [FunctionKey: (index: Int, firstUse: Int)] = functionIndices.filter {
            program.functions[$0.value.index] == nil
        }
        if let (key, use) = undeclared.min(by: { $0.value.firstUse < $1.value.firstUse }) {
            position = use.firstUse
            throw unknownFunction(key.name, arity: key.arity)
        }
        return program
    }

    /// Every cycle in the grammar passes through here.
    func nested<Result>(levels: Int = 1, _ parse: () throws -> Result) throws -> Result {
        nesting += levels
        defer { nesting -= levels }
        guard nesting <= FerryXMLQueryLimits.maximumNesting else {
            throw FerryXMLQueryError.limit("The query nests more than \(FerryXMLQueryLimits.maximumNesting) deep")
        }
        try stack.check()
        return try parse()
    }
}
