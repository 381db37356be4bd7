/// A compiled query in a subset of XQuery 1.0.
///
/// ```swift
/// let query = try XQuery("for $b in //book where $b/@year > $since order by $b/title return <t>{$b/title/text()}</t>")
/// print(try query.evaluate(on: tree.document, variables: ["since": 1991]).xml())
/// ```
///
/// What lies outside the subset throws ``XMLQueryError/Code/unsupported`` and is named. A query can reach no file
/// and no network: give it other documents as variables.
public struct XQuery: Sendable {
    private let program: Program

    /// Compiles a query.
    ///
    /// - Parameters:
    ///   - query: The query, with or without a prolog. External variables need no declaration.
    ///   - namespaces: URIs by prefix, as if the prolog declared them. In a path, any other prefix means what it does
    ///     in the document. The empty prefix sets the default element namespace.
    /// - Throws: ``XMLQueryError``.
    public init(_ query: String, namespaces: [String: String] = [:]) throws {
        program = try QueryParser.compile(query, dialect: .xquery, namespaces: namespaces)
    }

    /// Evaluates the query with any node as its context, or with none.
    ///
    /// - Throws: ``XMLQueryError``, or `CancellationError` if the task is cancelled meanwhile.
    public func evaluate(
        on node: XMLTree.Node? = nil, variables: [String: XMLValue] = [:], limits: XMLQueryLimits = XMLQueryLimits()
    ) throws -> XMLValue {
        try Evaluator.run(program, on: node, variables: variables, limits: limits)
    }
}

extension XMLTree.Node {
    /// Compiles and evaluates an ``XQuery`` with this node as its context.
    public func xquery(_ query: String, variables: [String: XMLValue] = [:], namespaces: [String: String] = [:])
        throws -> XMLValue
    {
        try XQuery(query, namespaces: namespaces).evaluate(on: self, variables: variables)
    }
}
