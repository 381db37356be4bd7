import Ferry
import FerryXML

extension Command {
    static var xml: Command {
        Command(
            name: "xml", summary: "Check, print and query XML", operands: ["SOURCE"],
            details: [
                "Prints the document, indented. A query prints one result a line: elements as XML, anything else as "
                    + "its text. With --each, memory use is constant and a query runs on each element in turn.",
                "Prefixes mean what they do in the document. To reach a default namespace, as in Atom, write *:entry "
                    + "or pass --namespace =URI.",
            ],
            examples: [
                "ferry xml feed.xml --xpath '//item/title/text()'",
                "ferry xml https://example.com/feed.xml --lenient --each item",
                "ferry xml books.xml --var y=1991 --xquery 'for $b in //book where $b/@year > number($y) return $b/title'",
            ],
            flagGroups: [
                FlagGroup("Selecting", [.xpath, .xquery, .eachElement, .variable, .namespace, .maximumSteps]),
                FlagGroup(
                    "Reading and printing",
                    [.lenient, .sourceEncoding, .replaceInvalidBytes, .maximumElementDepth, .exact]),
            ] + Loader.sourceFlags
        ) { try await XMLCommand($0).run() }
    }
}

extension Flag {
    fileprivate static let xpath = Flag("xpath", value: .text("EXPR"), help: "Evaluate XPath 1.0")
    fileprivate static let xquery = Flag(
        "xquery", value: .text("TEXT"), help: "Evaluate XQuery; @FILE.xq reads it from a file")
    fileprivate static let eachElement = Flag(
        "each", value: .text("NAME"), help: "Stream these elements, one a line")
    fileprivate static let variable = Flag("var", value: .text("NAME=TEXT"), help: "Bind a query variable")
    fileprivate static let namespace = Flag(
        "namespace", value: .text("PREFIX=URI"), help: "Bind a namespace prefix for the query")
    fileprivate static let maximumSteps = Flag("max-steps", value: .text("N"), help: "Limit the query's work")
    fileprivate static let maximumElementDepth = Flag(
        "max-depth", value: .text("N"), help: "Limit how deeply elements nest")
    fileprivate static let lenient = Flag("lenient", help: "Repair common errors in feeds, such as a bare &")
    fileprivate static let exact = Flag("exact", help: "Keep white space as it is")
}

private struct XMLCommand {
    private typealias Query = (FerryXMLTree.Node, [String: FerryXMLValue], FerryXMLQueryLimits) throws -> FerryXMLValue

    private let arguments: Arguments
    private let variables: [String: FerryXMLValue]
    private var limits = FerryXMLQueryLimits()
    private var options = FerryXMLReadingOptions()

    init(_ arguments: Arguments) throws {
        self.arguments = arguments
        guard !arguments[.xpath] || !arguments[.xquery] else {
            throw Failure.usage("Give --xpath or --xquery, not both")
        }
        // Reject a path, which would match nothing and look like an empty result. A {namespace} may contain slashes.
        if let name = arguments.value(.eachElement),
            name.isEmpty
                || name.utf8.reversed().prefix(while: { $0 != UInt8(ascii: "}") }).contains(where: "/[@<".utf8.contains)
        {
            throw Failure.usage("--each takes an element's name, not \(name.quoted); give a path to --xpath")
        }
        variables = try arguments.pairs(.variable).mapValues { FerryXMLValue($0) }
        if let steps = try arguments.integer(.maximumSteps) {
            limits = FerryXMLQueryLimits(maximumSteps: steps, maximumItems: .max)
        }
        options.maximumDepth = try arguments.integer(.maximumElementDepth) ?? options.maximumDepth
        options.isLenient = arguments[.lenient]
        options.replacesInvalidBytes = arguments[.replaceInvalidBytes]
    }

    func run() async throws {
        // Compile before opening the source, so that a typo in the query fails before any download.
        let query: Query?
        do { query = try await compile() } catch let error as FerryXMLQueryError { throw Failure(query: error) }
        let source = try await Source(arguments.operands[0], arguments: arguments)
        var options: FerryXMLReadingOptions = options
        options.charset = arguments.value(.sourceEncoding) ?? source.charset
        var check = DefaultNamespaceCheck()
        do {
            if let name = arguments.value(.eachElement) {
                for try await element in FerryXMLElements(named: name, in: source, options: options) {
                    try show(element, through: query, layout: .singleLine, check: &check)
                }
            } else {
                let document: FerryXMLTree.Node = try await FerryXMLTree(reading: source, options: options).document
                try show(document, through: query, layout: query == nil ? .indented : .singleLine, check: &check)
            }
        } catch let error as FerryXMLError {
            throw Failure(reading: error, in: source)
        } catch let error as FerryXMLQueryError {
            throw Failure(query: error)
        }
    }

    private func compile() async throws -> Query? {
        let namespaces: [String: String] = try arguments.pairs(.namespace)
        if let expression = arguments.value(.xpath) {
            return try FerryXPath(expression, namespaces: namespaces).evaluate
        }
        guard var text = arguments.value(.xquery) else { return nil }
        // With --each, `@id` is a query in its own right.
        if text.hasPrefix("@"), text.hasSuffix(".xq") || text.hasSuffix(".xquery") || text.hasSuffix(".xqy") {
            text = try await Source(path: String(text.dropFirst())).text()
        }
        return try FerryXQuery(text, namespaces: namespaces).evaluate
    }

    private func show(
        _ node: FerryXMLTree.Node, through query: Query?, layout: FerryXMLTree.Layout,
        check: inout DefaultNamespaceCheck
    ) throws {
        let result: FerryXMLValue = try query?(node, variables, limits) ?? FerryXMLValue(node)
        if let query, let uris = check.namespaces(hiding: result, in: node, from: { try query($0, variables, limits) })
        {
            let names: String = uris.map(\.quoted).joined(separator: " or ")
            Console.shared.warn(
                "The query misses elements because they are in the default namespace \(names);  "
                    + "write their names as *:NAME, or pass --namespace =URI")
        }
        for item: FerryXMLValue in result.items {
            let isMarkup: Bool = item.nodes.contains { $0.kind == .element || $0.kind == .document }
            let text: String = isMarkup ? item.xml(arguments[.exact] ? .exact : layout) : item.string
            try Output.standard.writeLine(text.withoutTerminalControls)
        }
    }
}

extension String {
    /// XML has no escape character, but it allows a carriage return and the C1 controls, on which terminals also act.
    fileprivate var withoutTerminalControls: String {
        func isControl(_ scalar: Unicode.Scalar) -> Bool { scalar == "\r" || (0x7F...0x9F).contains(scalar.value) }
        guard utf8.contains(where: { $0 == 0x0D || $0 == 0x7F || $0 == 0xC2 }) else { return self }
        return String(UnicodeScalarView(unicodeScalars.lazy.filter { !isControl($0) }))
    }
}

extension Arguments {
    fileprivate func pairs(_ flag: Flag) throws(Failure) -> [String: String] {
        var pairs: [String: String] = [:]
        for use: Use in uses(of: flag) {
            guard let equals = use.bytes.firstIndex(of: UInt8(ascii: "=")) else {
                throw .usage("\(flag.spelling) takes \(flag.value?.placeholder ?? ""), not \(use.text.quoted)")
            }
            pairs[String(decoding: use.bytes[..<equals], as: UTF8.self)] = String(
                decoding: use.bytes[(equals + 1)...], as: UTF8.self)
        }
        return pairs
    }
}

extension Failure {
    /// Advice by the library's name for a limit.
    private static let limitAdvice: [String: String] = [
        "maximumDepth": "Raise --max-depth", "maximumTreeBytes": "Stream it with --each",
        "maximumSteps": "Raise --max-steps", "maximumItems": "Give --max-steps, which lifts this limit",
    ]

    fileprivate init(reading error: FerryXMLError, in source: Source) {
        let isEncoding: Bool = error.code == .invalidEncoding || error.code == .unsupportedEncoding
        let advice: String? =
            isEncoding
            ? "Name its encoding with --encoding" + Flag.replacementAdvice(for: error.message)
            : error.suggestsLenience ? "If it is a feed, try --lenient" : error.limit.flatMap { Self.limitAdvice[$0] }
        self.init("\(source.name), line \(error.line), column \(error.column): \(error.message)", advice: advice)
    }

    fileprivate init(query error: FerryXMLQueryError) {
        let advice: String? =
            switch error.standardCode {
            case "XPST0008": "Give it one with --var"
            case "XPST0081": "Declare it with --namespace"
            default: error.limit.flatMap { Self.limitAdvice[$0] }
            }
        self.init(
            error.limit == nil ? error.description : error.message, advice: advice,
            status: error.code == .invalidQuery ? .usage : .other)
    }
}
