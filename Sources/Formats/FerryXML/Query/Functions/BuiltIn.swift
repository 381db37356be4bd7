/// A function of the standard library.
struct BuiltIn: Sendable {
    /// How a function may be called with other than one argument for each parameter.
    enum Extra: Sendable {
        case none
        /// The last parameter may be left out.
        case optionalLast
        /// The context item stands in for a missing last argument.
        case contextDefault
        /// The context item's text stands in for a missing last argument.
        case contextTextDefault
        /// XQuery allows a collation after the parameters.
        case collation
        case repeatedLast
    }

    let name: String
    let parameters: [SequenceType]
    let extra: Extra
    /// Whether XPath 1.0 has it too.
    let isInXPath: Bool
    let body: @Sendable (Call) throws -> [Item]

    init(
        _ name: String, _ parameters: [SequenceType], _ extra: Extra = .none, xpath: Bool = false,
        body: @escaping @Sendable (Call) throws -> [Item]
    ) {
        self.name = name
        self.parameters = parameters
        self.extra = extra
        isInXPath = xpath
        self.body = body
    }

    static let all: [String: BuiltIn] = Dictionary(
        [strings, patterns, numbers, sequences, nodes, dates].joined().map { ($0.name, $0) }
    ) { $1 }

    /// The standard functions that are not implemented. They are reported as unsupported rather than unknown.
    static let unsupportedNames: Set<Substring> = Set(
        """
        doc doc-available collection base-uri static-base-uri document-uri resolve-uri iri-to-uri escape-html-uri \
        normalize-unicode QName node-name resolve-QName prefix-from-QName local-name-from-QName \
        namespace-uri-from-QName nilled idref trace dateTime implicit-timezone timezone-from-date timezone-from-time \
        timezone-from-dateTime adjust-date-to-timezone adjust-time-to-timezone adjust-dateTime-to-timezone \
        years-from-duration months-from-duration days-from-duration hours-from-duration minutes-from-duration \
        seconds-from-duration
        """.split(separator: " "))

    var readsPosition: Bool { name == "position" || name == "last" }

    /// The arguments with any default filled in, or nil if there are too few or too many.
    func completed(_ arguments: [Expression], in dialect: Dialect) -> [Expression]? {
        switch (arguments.count - parameters.count, extra) {
        case (0, .optionalLast) where name == "sum" && dialect == .xpath,
            (0, .contextDefault) where dialect == .xpath && parameters.count == 2:
            nil
        case (0, _), (-1, .optionalLast), (1..., .repeatedLast): arguments
        case (-1, .repeatedLast) where name == "error": arguments
        case (1, .collation) where dialect == .xquery: arguments
        case (-1, .contextDefault): arguments + [.contextItem]
        case (-1, .contextTextDefault): Self.all["string"].map { [.builtIn($0, [.contextItem])] }
        default: nil
        }
    }
}

/// One call of a built-in function, with its arguments converted to the parameters' types.
struct Call {
    let evaluator: Evaluator
    let focus: Focus
    let arguments: [[Item]]

    subscript(index: Int) -> [Item] { index < arguments.count ? arguments[index] : [] }

    /// An empty sequence gives the empty string.
    func string(_ index: Int) -> String { self[index].first?.text(in: evaluator.dialect) ?? "" }

    func double(_ index: Int) -> Double? { self[index].first?.asDouble }

    func integer(_ index: Int) -> Int { if case .integer(let value, _) = self[index].first { value } else { 0 } }

    func node(_ index: Int) -> FerryXMLTree.Node? { self[index].first?.node }

    /// A count as the dialect has it: XPath 1.0 knows only doubles.
    func number(_ value: Int) -> [Item] { [evaluator.dialect == .xpath ? .double(Double(value)) : .integer(value)] }

    /// The offsets that `substring` and `subsequence` select among `count`.
    func selection(among count: Int) -> Range<Int> {
        let start: Double = Rounding.halfUp.apply(to: double(1) ?? .nan)
        let end: Double = double(2).map { start + Rounding.halfUp.apply(to: $0) } ?? .infinity
        guard start < end else { return 0..<0 }
        return Int(min(max(start - 1, 0), Double(count)))..<Int(min(max(end - 1, 0), Double(count)))
    }
}

extension SequenceType {
    static let items = SequenceType(item: .any, counts: 0...Int.max, spelling: "item()*")
    static let optionalItem = SequenceType(item: .any, counts: 0...1, spelling: "one item at most")
    static let nodes = SequenceType(item: .node(NodeTest()), counts: 0...Int.max, spelling: "nodes")
    static let node = SequenceType(item: .node(NodeTest()), counts: 1...1, spelling: "a node")
    static let optionalNode = SequenceType(item: .node(NodeTest()), counts: 0...1, spelling: "a node")
    static let element = SequenceType(
        item: .node(NodeTest(kind: .element)), counts: 1...1, spelling: "an element")
    static let text: SequenceType = optional(.string)
    static let values: SequenceType = many(.anyAtomicType)
    static let optionalValue: SequenceType = optional(.anyAtomicType)

    static func one(_ type: AtomicType) -> SequenceType {
        SequenceType(item: .atomic(type), counts: 1...1, spelling: type.name)
    }

    static func optional(_ type: AtomicType) -> SequenceType {
        SequenceType(item: .atomic(type), counts: 0...1, spelling: "one \(type.name) at most")
    }

    static func many(_ type: AtomicType) -> SequenceType {
        SequenceType(item: .atomic(type), counts: 0...Int.max, spelling: type.name + "*")
    }
}

extension Evaluator {
    func call(_ function: BuiltIn, _ expressions: [Expression], _ focus: Focus) throws -> [Item] {
        var arguments: [[Item]] = []
        for (index, expression): (Int, Expression) in expressions.enumerated() {
            let value: [Item] = try evaluate(expression, focus)
            if index == function.parameters.count, function.extra == .collation {
                let uri: String = try convert(value, to: .one(.string), for: "A collation")[0].text()
                guard uri == QueryParser.codePointCollation else {
                    throw FerryXMLQueryError.unsupportedCollation(uri, standardCode: "FOCH0002")
                }
                break
            }
            let type: SequenceType = function.parameters[min(index, function.parameters.count - 1)]
            let given: [Item] = dialect == .xpath ? try coerce(value, to: type) : value
            arguments.append(try convert(given, to: type, for: "Argument \(index + 1) of \(function.name)"))
        }
        return try function.body(Call(evaluator: self, focus: focus, arguments: arguments))
    }

    /// XPath 1.0 makes a string or number of anything, and takes the first of several nodes.
    private func coerce(_ value: [Item], to type: SequenceType) throws -> [Item] {
        switch type.item {
        case .atomic(.string): [.string(try value.first.map(text) ?? "")]
        case .atomic(.double): [.double(try xpathNumber(value))]
        default: type.counts.upperBound == 1 ? Array(value.prefix(1)) : value
        }
    }
}
