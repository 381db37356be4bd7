extension FerryXMLTree {
    /// A node in a tree: an element, an attribute, a run of text and so on.
    ///
    /// Nodes are equal when they are at the same position in the same tree. CDATA is text, and text next to text is one
    /// node.
    public struct Node: Sendable, Hashable {
        /// What a node is.
        public struct Kind: Sendable, Hashable, CustomStringConvertible {
            let code: UInt8

            /// The top of a parsed tree.
            public static var document: Kind { Kind(code: 0) }
            /// An element.
            public static var element: Kind { Kind(code: 1) }
            /// An attribute.
            public static var attribute: Kind { Kind(code: 2) }
            /// A run of text.
            public static var text: Kind { Kind(code: 3) }
            /// A comment.
            public static var comment: Kind { Kind(code: 4) }
            /// A processing instruction.
            public static var processingInstruction: Kind { Kind(code: 5) }
            /// A namespace in scope, as XPath's `namespace` axis gives it.
            public static var namespace: Kind { Kind(code: 6) }

            /// The kind's name in XQuery.
            public var description: String {
                ["document-node", "element", "attribute", "text", "comment", "processing-instruction", "namespace"][
                    Int(code)]
            }
        }

        let arena: Arena
        private let position: UInt32
        /// Zero, except for a namespace node, which shares its element's `position`. There it is 1 for the `xml`
        /// prefix, or else the declaration's index plus 1.
        private let declaration: UInt32

        init(_ arena: Arena, _ index: Int) {
            self.arena = arena
            position = UInt32(truncatingIfNeeded: index)
            declaration = 0
        }

        /// The namespace node that `element` has for a declaration, or for `xml` if that is zero.
        init(namespaceOf element: Node, declaration: Int) {
            arena = element.arena
            position = element.position
            self.declaration = UInt32(declaration + 1)
        }

        var index: Int { Int(position) }

        private var binding: FerryXMLName? {
            declaration == 0 ? nil : declaration == 1 ? .xmlBinding : arena.name(at: Int(declaration) - 1)
        }

        /// What the node is.
        public var kind: Kind { declaration == 0 ? arena.kind(at: index) : .namespace }

        /// The name of an element or attribute, the target of an instruction, or the prefix of a namespace.
        public var name: FerryXMLName? {
            switch kind {
            case .element, .attribute, .processingInstruction: arena.name(at: index)
            default: binding.map { FerryXMLName(local: $0.localName) }
            }
        }

        /// All the text inside an element at any depth, or the value of any other node.
        public var text: String { binding?.uri ?? arena.stringValue(at: index) }

        /// The parent element or document.
        public var parent: Node? { (declaration == 0 ? arena.parent(of: index) : index).map { Node(arena, $0) } }

        /// The direct children: elements, text, comments and processing instructions.
        public var children: [Node] { declaration == 0 ? arena.children(of: index).map { Node(arena, $0) } : [] }

        /// An element's attributes.
        public var attributes: [FerryXMLAttribute] {
            attributeNodes.map { FerryXMLAttribute(name: arena.name(at: $0.index), value: $0.text) }
        }

        var attributeNodes: [Node] {
            guard kind == .element else { return [] }
            return arena.tag(of: index).compactMap { arena.kind(at: $0) == .attribute ? Node(arena, $0) : nil }
        }

        /// The namespaces in scope here, by prefix. The default namespace has the empty prefix.
        public var namespaces: [String: String] { Dictionary(bindings: bindingsInScope) }

        var bindingsInScope: [FerryXMLName] { arena.bindingsInScope(at: index).map(arena.name) }

        /// The value of the attribute called `name`, written as `id`, `xml:lang` or `{uri}href`.
        public subscript(attribute name: String) -> String? { attribute(NamePattern(name))?.text }

        /// The first child element called `name`.
        ///
        /// `link` finds that name without a prefix, or in the same namespace as its parent. `atom:link` matches by the
        /// document's prefix, `{uri}link` by the namespace, `*:link` finds it in any namespace and `*` finds any name.
        public func child(named name: String) -> Node? { children(NamePattern(name), limit: 1).first }

        /// The child elements called `name`. The name is written as for ``child(named:)``.
        public func children(named name: String) -> [Node] { children(NamePattern(name)) }

        /// The elements called `name` at any depth, in document order. The name is written as for ``child(named:)``.
        public func descendants(named name: String) -> [Node] {
            guard declaration == 0 else { return [] }
            let pattern = NamePattern(name)
            return (index + 1..<arena.end(of: index)).compactMap { matches($0, pattern) ? Node(arena, $0) : nil }
        }

        func attribute(_ pattern: NamePattern) -> Node? {
            guard kind == .element else { return nil }
            return arena.tag(of: index)
                .first { arena.kind(at: $0) == .attribute && pattern.matches(attribute: arena.name(at: $0)) }
                .map { Node(arena, $0) }
        }

        func children(_ pattern: NamePattern, limit: Int = .max) -> [Node] {
            guard declaration == 0 else { return [] }
            var found: [Node] = []
            for child: Int in arena.children(of: index) where matches(child, pattern) {
                found.append(Node(arena, child))
                if found.count == limit { break }
            }
            return found
        }

        func matches(_ index: Int, _ pattern: NamePattern) -> Bool {
            arena.kind(at: index) == .element
                && pattern.matches(element: arena.name(at: index), in: Node(arena, index).parent?.name)
        }

        /// Document order.
        func precedes(_ other: Node) -> Bool {
            (arena.serial, position, declaration) < (other.arena.serial, other.position, other.declaration)
        }

        /// Whether both are at the same position in the same tree.
        public static func == (left: Node, right: Node) -> Bool {
            left.arena === right.arena && left.position == right.position && left.declaration == right.declaration
        }

        /// Hashes the tree's identity and the node's position in it.
        public func hash(into hasher: inout Hasher) {
            hasher.combine(arena.serial)
            hasher.combine(position)
        }
    }
}
