/// A compiled query in a subset of XQuery 1.0.
///
/// ```swift
/// let query = try FerryXQuery("for $b in //book where $b/@year > $since order by $b/title return <t>{$b/title/text()}</t>")
/// print(try query.evaluate(on: tree.document, variables: ["since": 1991]).xml())
/// ```
///
/// A feature outside the subset throws ``FerryXMLQueryError/Code/unsupported`` with a message that names it. A query
/// cannot access files or the network, so pass other documents as variables.
///
/// The keywords of clauses, of `if`, `some` and `every`, and `and` and `or` may be capitalised, as in `For $x in …
/// Return`. An element may still be called `Return`. `SOME` and `EVERY` in full capitals are errors, as the W3C's tests
/// require.
///
/// Strings compare by code point. Integers, including `xs:unsignedLong`, are signed 64-bit values. Decimals are exact,
/// with 20 digits before the point and 18 after it; products and quotients are rounded to fit. Larger numbers, and
/// years outside 1 to 9999, are unsupported. The implicit time zone is UTC, and empty sort keys come first.
///
/// Loop-invariant expressions are evaluated once. A join on `=` or `eq` runs in linear time as a hash join, whether it
/// is in `where`, a predicate, `some … satisfies` or `return if (…) then … else ()`, alone or combined by `and`. Items
/// that the hash join excludes are never tested, so they raise no errors.
public struct FerryXQuery: Sendable {
    private let program: Program

    /// Compiles a query.
    ///
    /// - Parameters:
    ///   - query: The query, with or without a prolog. External variables need no declaration.
    ///   - namespaces: URIs by prefix, as if the prolog declared them. In a path, any other prefix is resolved from the
    ///     document. The empty prefix sets the default element namespace.
    /// - Throws: ``FerryXMLQueryError``.
    public init(_ query: String, namespaces: [String: String] = [:]) throws {
        program = try Planner.plan(QueryParser.compile(query, dialect: .xquery, namespaces: namespaces))
    }

    /// Evaluates the query with any node as its context, or with none.
    ///
    /// - Throws: ``FerryXMLQueryError``, or `CancellationError` if the task is cancelled meanwhile.
    public func evaluate(
        on node: FerryXMLTree.Node? = nil, variables: [String: FerryXMLValue] = [:],
        limits: FerryXMLQueryLimits = FerryXMLQueryLimits()
    ) throws -> FerryXMLValue {
        try Evaluator.run(program, on: node, variables: variables, limits: limits)
    }
}

extension FerryXMLTree.Node {
    /// Compiles and evaluates a ``FerryXQuery`` with this node as its context.
    public func xquery(_ query: String, variables: [String: FerryXMLValue] = [:], namespaces: [String: String] = [:])
        throws -> FerryXMLValue
    {
        try FerryXQuery(query, namespaces: namespaces).evaluate(on: self, variables: variables)
    }
}
