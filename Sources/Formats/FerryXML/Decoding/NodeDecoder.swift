import FerryPlatform

/// Decodes one value from a node, or from the elements that a key found.
final class NodeDecoder: Decoder {
    enum Content {
        case node(FerryXMLTree.Node)
        /// All the nodes that a key matched. An array decodes every one, and any other type decodes the first.
        case matches([FerryXMLTree.Node])
        /// An element's own text.
        case text(String)
    }

    /// A recursive type recurses on the stack.
    private static let maximumDepth: Int = 512
    private static let nilAttribute = NamePattern("{\(FerryXMLName.schemaInstanceURI)}nil")

    let settings: FerryXMLDecoder
    let content: Content
    private let origin: (parent: NodeDecoder, key: any CodingKey)?
    private let depth: Int

    init(settings: FerryXMLDecoder, content: Content, origin: (parent: NodeDecoder, key: any CodingKey)? = nil) {
        self.settings = settings
        self.content = content
        self.origin = origin
        depth = origin.map { $0.parent.depth + 1 } ?? 0
    }

    var codingPath: [any CodingKey] {
        sequence(first: self) { $0.origin?.parent }.compactMap { $0.origin?.key }.reversed()
    }

    var userInfo: [CodingUserInfoKey: Any] { settings.userInfo }

    var node: FerryXMLTree.Node? {
        switch content {
        case .node(let node): node
        case .matches(let nodes): nodes.first
        case .text: nil
        }
    }

    private var text: String {
        if case .text(let text) = content { text } else { node?.text ?? "" }
    }

    /// Whether it holds white space and nothing else.
    var isBlank: Bool {
        if case .matches(let nodes) = content, nodes.count > 1 { return false }
        if let node, !node.attributes.isEmpty || !node.children(named: "*").isEmpty { return false }
        return text.trimmingXMLSpace.isEmpty
    }

    func nested(_ content: Content, at key: any CodingKey) throws -> NodeDecoder {
        guard depth < Self.maximumDepth else {
            throw corruption("Values nest more than \(Self.maximumDepth) deep.")
        }
        return NodeDecoder(settings: settings, content: content, origin: (self, key))
    }

    func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedDecodingContainer<Key> {
        KeyedDecodingContainer(KeyedNodeContainer(decoder: self))
    }

    func unkeyedContainer() -> any UnkeyedDecodingContainer {
        guard case .matches(let nodes) = content else {
            return UnkeyedNodeContainer(decoder: self, nodes: node?.children(named: "*") ?? [])
        }
        return UnkeyedNodeContainer(decoder: self, nodes: nodes)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    private func corruption(_ message: String) -> DecodingError {
        .dataCorrupted(DecodingError.Context(codingPath: codingPath, debugDescription: message))
    }

    private func read<Value>(_ parse: (String) throws -> Value?) throws -> Value {
        let text: String = text.trimmingXMLSpace
        guard let value = try parse(text) else {
            let hint: String =
                Value.self == Date.self ? " If it is ambiguous or in a form of its own, set dateDecodingStrategy." : ""
            throw corruption("\"\(text.excerpt())\" is not a valid \(Value.self).\(hint)")
        }
        return value
    }
}

extension NodeDecoder: SingleValueDecodingContainer {
    /// Looking a type up here is much cheaper than asking whether it is an integer.
    private static let primitives = Set(
        ([
            String.self, Double.self, Float.self, Bool.self, Date.self, URL.self, Data.self, Decimal.self, UUID.self,
            Int.self, Int8.self, Int16.self, Int32.self,
            Int64.self, Int128.self, UInt.self, UInt8.self, UInt16.self, UInt32.self, UInt64.self, UInt128.self,
        ] as [Any.Type]).map(ObjectIdentifier.init))
    /// The spellings of a boolean that feeds use besides XML Schema's.
    private static let answers: [String: Bool] = ["yes": true, "no": false, "true": true, "false": false]

    func decodeNil() -> Bool {
        if case .matches(let nodes) = content, nodes.count > 1 { return false }
        guard let node, node.kind == .element else { return text.isEmpty }
        if let flag = node.attribute(Self.nilAttribute), Bool(schemaText: flag.text) == true { return true }
        return node.arena.tag(of: node.index).upperBound == node.arena.end(of: node.index) && node.attributes.isEmpty
    }

    // One generic method satisfies the protocol's overloads for every primitive type.
    func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        guard Self.primitives.contains(ObjectIdentifier(type)), let value = try primitive(type) as? Value else {
            return try Value(from: self)
        }
        return value
    }

    private func primitive(_ type: Any.Type) throws -> Any? {
        if type == String.self { return text }
        if type == Int.self { return try read { Int($0) } }
        if type == Double.self { return try read(Double.init(schemaText:)) }
        if type == Float.self { return try read(Float.init(schemaText:)) }
        if type == Bool.self { return try read { Self.answers[$0.lowercased()] ?? Bool(schemaText: $0) } }
        if type == Date.self { return try read(settings.dateDecodingStrategy.read) }
        if type == URL.self { return try read { URL(string: $0) } }
        if type == Data.self { return try read { Data(base64Encoded: Data($0.utf8.filter { !$0.isXMLSpace })) } }
        if type == Decimal.self { return try read { NumberText($0) == nil ? nil : Decimal(string: $0) } }
        if type == UUID.self { return try read { UUID(uuidString: $0) } }
        return try (type as? any FixedWidthInteger.Type).map { try integer($0) }
    }

    private func integer<Value: FixedWidthInteger>(_ type: Value.Type) throws -> Any { try read { Value($0) } }
}
