/// How much work a query may do before it is refused.
///
/// In addition to these limits, a query may be 1 MiB long, nest 256 deep and have 1,024 variables in scope. Its
/// functions may recurse as far as the thread's stack safely allows. A regular expression may nest 256 deep, and
/// compile to at most 100,000 instructions.
public struct FerryXMLQueryLimits: Sendable, Hashable {
    /// The maximum number of steps in one evaluation, which also bounds its memory.
    ///
    /// A step is about one node visited or eight bytes of text handled. Making an item or evaluating an expression
    /// costs four steps. Regular expressions use the same budget.
    public var maximumSteps: Int

    /// The maximum number of items in one sequence or node-set.
    public var maximumItems: Int

    /// Makes limits.
    public init(maximumSteps: Int = 200_000_000, maximumItems: Int = 10_000_000) {
        self.maximumSteps = maximumSteps
        self.maximumItems = maximumItems
    }

    static let maximumLength: Int = 1 << 20
    static let maximumNesting: Int = 256
    static let maximumVariables: Int = 1024
}
