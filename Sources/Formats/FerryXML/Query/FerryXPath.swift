/// A compiled XPath 1.0 expression.
///
/// ```swift
/// let cheap = try FerryXPath("//book[price < $most]/title")
/// let titles = try cheap.evaluate(on: tree.document, variables: ["most": 40]).nodes.map(\.text)
/// ```
///
/// Pass users' text as a variable, where it cannot change what the expression means.
public struct FerryXPath: Sendable {
    private let program: Program

    /// Compiles an expression.
    ///
    /// - Parameters:
    ///   - expression: XPath 1.0, in which `*:name` also matches a local name in any namespace.
    ///   - namespaces: URIs by prefix. Any other prefix is resolved from the document. The empty prefix sets the
    ///     namespace of element names without one, which is otherwise none.
    /// - Throws: ``FerryXMLQueryError``.
    public init(_ expression: String, namespaces: [String: String] = [:]) throws {
        program = try Planner.plan(QueryParser.compile(expression, dialect: .xpath, namespaces: namespaces))
    }

    /// Evaluates the expression with any node as its context.
    ///
    /// - Throws: ``FerryXMLQueryError``, or `CancellationError` if the task is cancelled meanwhile.
    public func evaluate(
        on node: FerryXMLTree.Node, variables: [String: FerryXMLValue] = [:],
        limits: FerryXMLQueryLimits = FerryXMLQueryLimits()
    ) throws -> FerryXMLValue {
        try Evaluator.run(program, on: node, variables: variables, limits: limits)
    }
}

extension FerryXMLTree.Node {
    /// Compiles and evaluates a ``FerryXPath`` expression with this node as its context.
    public func xpath(
        _ expression: String, variables: [String: FerryXMLValue] = [:], namespaces: [String: String] = [:]
    )
        throws -> FerryXMLValue
    {
        try FerryXPath(expression, namespaces: namespaces).evaluate(on: self, variables: variables)
    }
}
