/// The result of a query, or the value of one of its variables: a sequence of nodes, strings, numbers and booleans.
///
/// XPath gives nodes in document order, or one string, number or boolean. XQuery may give any mixture.
public struct FerryXMLValue: Sendable {
    /// What a value holds.
    public struct Kind: Sendable, Hashable, CustomStringConvertible {
        /// The kind's name.
        public let description: String

        /// Only nodes, or an empty sequence.
        public static let nodes = Kind(description: "nodes")
        /// One string, or another value that is best read as one, such as a date.
        public static let string = Kind(description: "string")
        /// One number.
        public static let number = Kind(description: "number")
        /// One boolean.
        public static let boolean = Kind(description: "boolean")
        /// Several items that are not all nodes.
        public static let sequence = Kind(description: "sequence")
    }

    let contents: [Item]
    /// The two languages spell numbers differently.
    private let dialect: Dialect

    init(contents: [Item], dialect: Dialect = .xquery) {
        self.contents = contents
        self.dialect = dialect
    }

    /// Makes a string.
    public init(_ string: String) { self.init(contents: [.string(string)]) }

    /// Makes an integer.
    public init(_ integer: Int) { self.init(contents: [.integer(integer)]) }

    /// Makes a floating-point number.
    public init(_ number: Double) { self.init(contents: [.double(number)]) }

    /// Makes a boolean.
    public init(_ boolean: Bool) { self.init(contents: [.boolean(boolean)]) }

    /// Makes a value of one node.
    public init(_ node: FerryXMLTree.Node) { self.init(contents: [.node(node)]) }

    /// Makes a value of nodes.
    public init(_ nodes: [FerryXMLTree.Node]) { self.init(contents: nodes.map(Item.node)) }

    /// Makes one sequence of the items of all `values`.
    public init(joining values: [FerryXMLValue]) { self.init(contents: values.flatMap(\.contents)) }

    /// What the value holds.
    public var kind: Kind {
        if contents.allSatisfy({ $0.node != nil }) { return .nodes }
        guard contents.count == 1 else { return .sequence }
        return contents[0].isNumeric ? .number : contents[0].type == .boolean ? .boolean : .string
    }

    /// Each item as a value of its own.
    public var items: [FerryXMLValue] { contents.map { FerryXMLValue(contents: [$0], dialect: dialect) } }

    /// The items that are nodes.
    public var nodes: [FerryXMLTree.Node] { contents.compactMap(\.node) }

    /// The first item's text, or the empty string.
    public var string: String { contents.first?.text(in: dialect) ?? "" }

    /// The first item as a number, or NaN.
    public var number: Double { contents.first?.number(in: dialect) ?? .nan }

    /// Whether the first item is a node, true, a string that is not empty, or a number other than zero and NaN.
    public var boolean: Bool { contents.first.map { $0.truth ?? true } ?? false }

    /// The items as XML: nodes as markup, and other items as escaped text with a space between neighbours.
    public func xml(_ layout: FerryXMLTree.Layout = .exact) -> String {
        var output: String = ""
        var previous: Item?
        for item: Item in contents {
            if let previous, item.node.map({ $0.kind == .attribute }) ?? (previous.node == nil) { output += " " }
            output += item.node?.xml(layout) ?? FerryXMLTree.Node(text: item.text(in: dialect)).xml(layout)
            previous = item
        }
        return output
    }
}

extension FerryXMLValue: ExpressibleByStringInterpolation, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
    ExpressibleByBooleanLiteral
{
    /// Makes a string.
    public init(stringLiteral value: String) { self.init(value) }

    /// Makes an integer.
    public init(integerLiteral value: Int) { self.init(value) }

    /// Makes a floating-point number.
    public init(floatLiteral value: Double) { self.init(value) }

    /// Makes a boolean.
    public init(booleanLiteral value: Bool) { self.init(value) }
}

extension FerryXMLTree.Node {
    /// Makes a node that has no parent and no children.
    init(_ kind: Kind = .text, name: FerryXMLName? = nil, text: String) {
        var builder = ArenaBuilder()
        builder.add(kind, name: name, text: text.utf8)
        self.init(builder.finish(), 0)
    }
}
