/// The context item, and its place in the sequence that is being worked through.
struct Focus {
    var item: Item?
    var position: Int = 1
    var size: Int = 1

    func requiredItem() throws -> Item {
        guard let item else { throw FerryXMLQueryError("XPDY0002", "There is no context item here") }
        return item
    }

    func requiredNode() throws -> FerryXMLTree.Node {
        guard let node = try requiredItem().node else {
            throw FerryXMLQueryError("XPTY0020", "A path needs a node as its context, not \(item?.typeName ?? "")")
        }
        return node
    }
}

/// One run of a program.
final class Evaluator {
    /// An expression takes about as long as this many visits to nodes.
    private static let expressionCost: Int = 4
    private static let cancellationInterval: Int = 1 << 16

    let program: Program
    let dialect: Dialect
    private let limits: FerryXMLQueryLimits

    // Touched at every step and only by this run, so they go without run-time exclusivity checks.
    @exclusivity(unchecked) var locals: [[Item]] = []
    @exclusivity(unchecked) var stack = StackGuard()
    @exclusivity(unchecked) private var steps: Int = 0
    @exclusivity(unchecked) private var nextCheck: Int = 0
    /// By ``MemoKey/id``.
    @exclusivity(unchecked) var memos: [Int: (inputs: MemoInputs, value: [Item])] = [:]
    @exclusivity(unchecked) var joinIndices: [Int: JoinIndex] = [:]
    private var globals: [[Item]] = []
    /// The namespaces of ``Program/documentPrefixes``.
    private(set) var documentURIs: [String] = []

    /// Fixed for the run, as the standard requires.
    var now: Moment?
    var patterns: [[UInt8]: TextPattern] = [:]
    /// By the serial number of the tree.
    var identifierIndices: [Int: [String: Int]] = [:]

    static func run(
        _ program: Program, on node: FerryXMLTree.Node?, variables: [String: FerryXMLValue], limits: FerryXMLQueryLimits
    )
        throws -> FerryXMLValue
    {
        let evaluator = Evaluator(program, limits: limits)
        let focus = Focus(item: node.map(Item.node))
        try evaluator.resolvePrefixes(near: node, variables: variables)
        try evaluator.bindGlobals(variables, focus)
        return FerryXMLValue(contents: try evaluator.evaluate(program.body, focus), dialect: program.dialect)
    }

    private init(_ program: Program, limits: FerryXMLQueryLimits) {
        self.program = program
        dialect = program.dialect
        self.limits = limits
    }

    // MARK: Limits

    /// Charges the step budget. All work whose cost depends on the input is charged here, in advance if it allocates.
    @inline(__always)
    func charge(_ count: Int) throws {
        steps += count
        if steps >= nextCheck { try checkSteps() }
    }

    func charge(bytes: Int) throws { try charge(1 + bytes / 8) }

    /// Charges the step budget for adding `count` items to a sequence that has `existing`.
    func charge(items count: Int, after existing: Int = 0) throws {
        guard count <= min(limits.maximumItems, Int(UInt32.max)) - existing else {
            throw FerryXMLQueryError.limit(
                "The query makes a sequence of more than \(limits.maximumItems) items", setting: "maximumItems")
        }
        try charge(4 * count)
    }

    func append(_ items: [Item], to sequence: inout [Item]) throws {
        try charge(items: items.count, after: sequence.count)
        if sequence.isEmpty { sequence = items } else { sequence += items }
    }

    @inline(never)
    private func checkSteps() throws {
        guard steps <= limits.maximumSteps else {
            throw FerryXMLQueryError.limit(
                "The query takes more than \(limits.maximumSteps) steps", setting: "maximumSteps")
        }
        try Task.checkCancellation()
        nextCheck = steps + min(Self.cancellationInterval, limits.maximumSteps - steps)
    }

    // MARK: Setting up

    /// A prefix resolves as it does at the context node, or else by its first declaration in an available tree.
    private func resolvePrefixes(near node: FerryXMLTree.Node?, variables: [String: FerryXMLValue]) throws {
        guard !program.documentPrefixes.isEmpty else { return }
        var known: [String: String] = node?.namespaces ?? [:]
        var searched: Set<Int> = []
        let others: [FerryXMLTree.Node] = variables.sorted { $0.key < $1.key }.flatMap(\.value.nodes)
        var missing: Set<String> = Set(program.documentPrefixes).subtracting(known.keys)
        for arena: Arena in ([node].compactMap(\.self) + others).map(\.arena) {
            guard !missing.isEmpty, searched.insert(arena.serial).inserted else { continue }
            for index: Int in arena.records.indices where arena.kind(at: index) == .namespace {
                if let prefix = missing.remove(arena.name(at: index).localName) {
                    known[prefix] = arena.name(at: index).uri
                }
                if missing.isEmpty { break }
            }
        }
        documentURIs = try program.documentPrefixes.map { prefix in
            guard let uri = known[prefix] else { throw FerryXMLQueryError.undeclaredPrefix(prefix) }
            return uri
        }
    }

    private func bindGlobals(_ variables: [String: FerryXMLValue], _ focus: Focus) throws {
        for global: Program.Global in program.globals {
            var value: [Item]
            if let expression = global.value {
                value = try evaluate(expression, focus)
            } else if let given = variables[global.name.description] {
                value = dialect == .xpath ? try xpathValue(of: given) : given.contents
                if let type = global.type { value = try convert(value, to: type, for: "$\(global.name)") }
            } else {
                throw FerryXMLQueryError("XPST0008", "The variable $\(global.name.description.excerpt()) has no value")
            }
            try check(value, is: global.type)
            globals.append(value)
        }
    }

    private func xpathValue(of value: FerryXMLValue) throws -> [Item] {
        switch value.kind {
        case .nodes: try inDocumentOrder(value.contents)
        case .number: [.double(value.number)]
        case .string: [.string(value.string)]
        case .boolean: value.contents
        default: throw FerryXMLQueryError.type("A variable in XPath 1.0 holds nodes, or one string, number or boolean")
        }
    }

    // MARK: Evaluating

    func evaluate(_ expression: Expression, _ focus: Focus) throws -> [Item] {
        try charge(Self.expressionCost)
        try stack.check()
        switch expression {
        case .literal(let items): return items
        case .contextItem: return [try focus.requiredItem()]
        case .local(let slot): return locals[slot]
        case .global(let index): return try global(at: index)
        case .sequence(let parts): return try concatenate(parts, focus)
        case .root: return [.node(try root(of: focus))]
        case .path(let steps): return try follow(steps, focus)
        case .step(let step): return try take(step, from: focus.requiredNode())
        case .filter(let base, let predicates): return try filter(base, by: predicates, focus)
        case .combination(let first, let rest): return try combine(first, rest, focus)
        case .and, .or, .generalComparison, .indexedComparison, .quantified:
            return [.boolean(try test(expression, focus))]
        case .valueComparison(let comparison, let left, let right):
            return try compareValues(comparison, left, right, focus)
        case .nodeComparison(let comparison, let left, let right):
            return try compareNodes(comparison, left, right, focus)
        case .arithmetic(let first, let rest): return try calculate(first, rest, focus)
        case .sign(let isNegative, let operand): return try sign(operand, isNegative: isNegative, focus)
        case .range(let first, let last): return try range(first, last, focus)
        case .flwor(let flwor): return try run(flwor, focus)
        case .conditional(let condition, let then, let otherwise):
            return try evaluate(test(condition, focus) ? then : otherwise, focus)
        case .typeswitch(let operand, let cases): return try typeswitch(operand, cases, focus)
        case .instanceOf(let operand, let type): return [.boolean(try matches(evaluate(operand, focus), type))]
        case .treat(let operand, let type): return try treat(evaluate(operand, focus), as: type)
        case .cast(let operand, let type, let allowsEmpty):
            return try cast(evaluate(operand, focus), to: type, allowsEmpty: allowsEmpty)
        case .castable(let operand, let type, let allowsEmpty):
            return [.boolean(try isCastable(evaluate(operand, focus), to: type, allowsEmpty: allowsEmpty))]
        case .builtIn(let function, let arguments): return try call(function, arguments, focus)
        case .call(let index, let arguments): return try call(functionAt: index, arguments, focus)
        case .constructor(let constructor): return try construct(constructor, focus)
        case .memoised(let key, let invariant): return try evaluate(invariant, memoisedAs: key, focus)
        case .indexedFilter(let base, let joins, let predicate): return try filter(base, by: predicate, joins, focus)
        case .siblingFilter(let base, let predicates): return try filterSiblings(base, by: predicates, focus)
        }
    }

    /// The effective boolean value, computed without an intermediate sequence where possible.
    func test(_ expression: Expression, _ focus: Focus) throws -> Bool {
        try stack.check()
        switch expression {
        case .and(let parts): return try parts.allSatisfy { try test($0, focus) }
        case .or(let parts): return try parts.contains { try test($0, focus) }
        case .generalComparison(let comparison, let left, let right):
            return try compare(comparison, evaluate(left, focus), evaluate(right, focus))
        case .indexedComparison(let key, let comparison, let left, let right):
            return try compare(comparison, evaluate(left, focus), invariant: evaluate(right, focus), indexedAs: key)
        case .quantified(let isEvery, let bindings, let condition):
            return try forEachTuple(bindings[...], focus) { try test(condition, focus) == isEvery } == isEvery
        default: return try truth(of: evaluate(expression, focus))
        }
    }

    private func global(at index: Int) throws -> [Item] {
        guard index < globals.count else {
            throw FerryXMLQueryError("XQST0054", "$\(program.globals[index].name) is needed before it has a value")
        }
        return globals[index]
    }

    private func concatenate(_ parts: [Expression], _ focus: Focus) throws -> [Item] {
        var result: [Item] = []
        for part: Expression in parts { try append(evaluate(part, focus), to: &result) }
        return result
    }
}
