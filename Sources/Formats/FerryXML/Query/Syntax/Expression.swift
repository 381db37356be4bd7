/// A compiled query.
struct Program: Sendable {
    struct Global: Sendable {
        let name: FerryXMLName
        var type: SequenceType?
        /// Nil for a variable that the caller supplies.
        var value: Expression?
    }

    struct Function: Sendable {
        let name: FerryXMLName
        let parameters: [SequenceType?]
        let result: SequenceType?
        var body: Expression
    }

    let dialect: Dialect
    var body: Expression = .literal([])
    var globals: [Global] = []
    /// Nil only while a function that has been called is still to be declared.
    var functions: [Function?] = []
    /// Prefixes that the query does not declare, which are resolved from the document.
    var documentPrefixes: [String] = []
}

/// Chains of operators are flat, so that a tree is no deeper than the query's nesting.
indirect enum Expression: Sendable {
    case literal([Item])
    case sequence([Expression])
    case contextItem
    /// An index into the variables in scope, which form a stack.
    case local(Int)
    case global(Int)

    case root
    case path([Expression])
    case step(Step)
    case filter(Expression, predicates: [Expression])
    case combination(Expression, [(SetOperation, Expression)])

    case and([Expression])
    case or([Expression])
    case generalComparison(Comparison, Expression, Expression)
    case valueComparison(Comparison, Expression, Expression)
    case nodeComparison(Comparison, Expression, Expression)
    case arithmetic(Expression, [(Arithmetic, Expression)])
    case sign(isNegative: Bool, Expression)
    case range(Expression, Expression)

    case flwor(FLWOR)
    case quantified(isEvery: Bool, [Binding], Expression)
    case conditional(Expression, then: Expression, else: Expression)
    /// Each case binds the operand as a variable. The default has no type.
    case typeswitch(Expression, [(SequenceType?, Expression)])

    case instanceOf(Expression, SequenceType)
    case treat(Expression, SequenceType)
    case cast(Expression, AtomicType, allowsEmpty: Bool)
    case castable(Expression, AtomicType, allowsEmpty: Bool)

    case builtIn(BuiltIn, [Expression])
    case call(function: Int, [Expression])
    case constructor(Constructor)

    // Only the planner makes the cases below.

    /// A loop invariant.
    case memoised(MemoKey, Expression)
    /// A general comparison with one side that a loop does not change.
    case indexedComparison(MemoKey, Comparison, Expression, invariant: Expression)
    /// A filter whose predicate is true only where all the joins hold.
    case indexedFilter(Expression, [Join], predicate: Expression)
    /// A filter of nodes in which positions count among those that have the same parent.
    case siblingFilter(Expression, predicates: [Expression])
}

enum SetOperation: Sendable {
    case union
    case intersect
    case except
}

struct Step: Sendable {
    var axis: Axis
    let test: NodeTest
    var predicates: [Expression] = []
    /// Whether a predicate may depend on the position of a node among those that the axis gives.
    var isPositional: Bool = false
}

enum Axis: String, Sendable {
    case child
    case descendant
    case attribute
    case itself = "self"
    case descendantOrSelf = "descendant-or-self"
    case followingSibling = "following-sibling"
    case following
    case namespace
    case parent
    case ancestor
    case precedingSibling = "preceding-sibling"
    case preceding
    case ancestorOrSelf = "ancestor-or-self"

    var isReverse: Bool {
        self == .ancestor || self == .ancestorOrSelf || self == .preceding || self == .precedingSibling
    }

    var principalKind: FerryXMLTree.Node.Kind {
        self == .attribute ? .attribute : self == .namespace ? .namespace : .element
    }
}

/// A test on a node. A nil property matches anything.
struct NodeTest: Sendable {
    enum Namespace: Sendable {
        case uri(String)
        /// An index into ``Program/documentPrefixes``.
        case documentPrefix(Int)
    }

    var kind: FerryXMLTree.Node.Kind?
    var namespace: Namespace?
    var local: String?
}

struct SequenceType: Sendable {
    enum ItemType: Sendable {
        case any
        case node(NodeTest)
        case atomic(AtomicType)
    }

    let item: ItemType
    let counts: ClosedRange<Int>
    /// For error messages.
    let spelling: String
}

/// A `for` or `let` of one variable.
struct Binding: Sendable {
    let isLoop: Bool
    let hasPosition: Bool
    let type: SequenceType?
    var value: Expression
    /// The equalities that the loop's items must satisfy to count.
    var joins: [Join] = []
}

struct FLWOR: Sendable {
    struct SortKey: Sendable {
        var value: Expression
        let isDescending: Bool
        let isEmptyGreatest: Bool
    }

    var bindings: [Binding] = []
    var condition: Expression?
    var order: [SortKey] = []
    var result: Expression = .literal([])
}

/// Makes a node, whether the query writes it as XML or computes it.
struct Constructor: Sendable {
    enum Name: Sendable {
        case fixed(FerryXMLName)
        case computed(Expression, namespaces: [String: String])
    }

    let kind: FerryXMLTree.Node.Kind
    var name: Name?
    /// The namespace declarations of this direct constructor and of those around it.
    var bindings: [FerryXMLName] = []
    /// Whether it is written directly inside another element, and not in braces.
    var isNested: Bool = false
    /// Atomic values are joined by spaces within each part, and not between parts.
    var parts: [Expression] = []
}
