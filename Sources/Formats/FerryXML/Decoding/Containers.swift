import FerryPlatform

/// A collection that is empty, and not missing, where an element never occurs.
private protocol Repeated {}
extension Array: Repeated {}
extension Set: Repeated {}

private struct PathKey: CodingKey {
    let stringValue: String
    let intValue: Int?

    init(stringValue: String) {
        self.stringValue = stringValue
        intValue = nil
    }
    init(intValue: Int) {
        stringValue = String(intValue)
        self.intValue = intValue
    }
}

struct KeyedNodeContainer<Key: CodingKey>: KeyedDecodingContainerProtocol {

    private let decoder: NodeDecoder
    private var childrenByLocalName: [String: [FerryXMLTree.Node]]?

    init(decoder: NodeDecoder) {
        self.decoder = decoder
        if let node = decoder.node, node.arena.end(of: node.index) - node.index > NodeDecoder.widestUnindexed {
            childrenByLocalName = Dictionary(grouping: node.children(named: "*")) { $0.name?.localName ?? "" }
        }
    }

    var codingPath: [any CodingKey] { decoder.codingPath }

    var allKeys: [Key] {
        guard let node = decoder.node else { return [] }
        var seen: Set<String> = []
        return (node.attributeNodes + node.children(named: "*")).compactMap(\.name?.description)
            .filter { seen.insert($0).inserted }.compactMap(Key.init(stringValue:))
    }

    func contains(_ key: Key) -> Bool { content(for: key) != nil }

    /// Feeds leave `<pubDate> </pubDate>` where they have no date.
    func decodeNil(forKey key: Key) throws -> Bool {
        let nested: NodeDecoder = try nested(key)
        return nested.decodeNil() || nested.isBlank
    }

    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
        if type == Date.self, let date = try decoder.plainDate(for: key.stringValue) {
            return unsafeBitCast(date, to: type)
        }
        if ObjectIdentifier(type) == NodeDecoder.textsType, let texts = decoder.plainTexts(for: key.stringValue) {
            return unsafeBitCast(texts, to: type)
        }
        return try nested(key, mayBeAbsent: type is any Repeated.Type).decode(type)
    }

    func decode(_ type: String.Type, forKey key: Key) throws -> String {
        try decoder.plainText(for: key.stringValue) ?? nested(key).decode(type)
    }

    func decode(_ type: Int.Type, forKey key: Key) throws -> Int {
        try decoder.plainWord(for: key.stringValue).flatMap { Int($0) } ?? nested(key).decode(type)
    }

    func decode(_ type: Double.Type, forKey key: Key) throws -> Double {
        try decoder.plainWord(for: key.stringValue).flatMap(Double.init(schemaText:)) ?? nested(key).decode(type)
    }

    func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? {
        guard let content = content(for: key) else { return nil }
        let nested: NodeDecoder = try decoder.nested(content, at: key)
        return nested.decodeNil() ? nil : try nested.decode(type)
    }

    func nestedContainer<NestedKey: CodingKey>(keyedBy type: NestedKey.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<NestedKey>
    {
        try nested(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try nested(key, mayBeAbsent: true).unkeyedContainer()
    }

    /// A superclass's properties lie in the same element.
    func superDecoder() -> any Decoder { decoder }

    func superDecoder(forKey key: Key) throws -> any Decoder { try nested(key) }

    private func nested(_ key: Key, mayBeAbsent: @autoclosure () -> Bool = false) throws -> NodeDecoder {
        guard let content = content(for: key) ?? (mayBeAbsent() ? .matches([]) : nil) else {
            let place: String = decoder.node?.name.map { " in <\($0)>" } ?? ""
            let message: String = "There is no element or attribute \"\(key.stringValue)\"\(place)."
            throw DecodingError.keyNotFound(
                key, DecodingError.Context(codingPath: codingPath, debugDescription: message))
        }
        return try decoder.nested(content, at: key)
    }

    private func content(for key: Key) -> NodeDecoder.Content? {
        guard let node = decoder.node else { return nil }
        var found: [FerryXMLTree.Node] = [node]
        for step: String in Self.steps(of: key.stringValue) {
            guard step != "#text" else {
                return found.first.map { .text($0.children.filter { $0.kind == .text }.map(\.text).joined()) }
            }
            found = found.flatMap { find(step, in: $0) }
        }
        return found.isEmpty ? nil : .matches(found)
    }

    /// Splits a key at the slashes that are not part of a namespace.
    private static func steps(of key: String) -> [String] {
        guard key.utf8.contains(UInt8(ascii: "/")) else { return [key] }
        var isInBraces: Bool = false
        return key.split {
            if $0 == "{" || $0 == "}" { isInBraces = $0 == "{" }
            return $0 == "/" && !isInBraces
        }.map(String.init)
    }

    private func find(_ step: String, in node: FerryXMLTree.Node) -> [FerryXMLTree.Node] {
        let isAttribute: Bool = step.utf8.first == UInt8(ascii: "@")
        let name: String = isAttribute ? String(step.dropFirst()) : step
        let pattern = NamePattern(name)
        let children: [FerryXMLTree.Node] = isAttribute ? [] : children(pattern, of: node)
        guard children.isEmpty else { return children }
        if let attribute = node.attribute(pattern) { return [attribute] }
        guard decoder.settings.matchesKeysLoosely else { return [] }
        let wanted: String = Self.folded(name)
        return [isAttribute ? [] : node.children(named: "*"), node.attributeNodes].lazy
            .map { $0.filter { Self.folded($0.name?.description ?? "") == wanted } }.first { !$0.isEmpty } ?? []
    }

    private func children(_ pattern: NamePattern, of node: FerryXMLTree.Node) -> [FerryXMLTree.Node] {
        guard let childrenByLocalName, node == decoder.node, let local = pattern.local else {
            return node.children(pattern)
        }
        return childrenByLocalName[local]?.filter { node.matches($0.index, pattern) } ?? []
    }

    private static func folded(_ name: String) -> String { name.lowercased().filter { $0 != "-" && $0 != "_" } }
}

struct UnkeyedNodeContainer: UnkeyedDecodingContainer {
    private let decoder: NodeDecoder
    private let nodes: [FerryXMLTree.Node]
    private(set) var currentIndex: Int = 0

    init(decoder: NodeDecoder, nodes: [FerryXMLTree.Node]) {
        self.decoder = decoder
        self.nodes = nodes
    }

    var codingPath: [any CodingKey] { decoder.codingPath }
    var count: Int? { nodes.count }
    var isAtEnd: Bool { currentIndex == nodes.count }

    mutating func decodeNil() throws -> Bool {
        let isNil: Bool = try current().decodeNil()
        if isNil { currentIndex += 1 }
        return isNil
    }

    mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try take { try $0.decode(type) } }

    mutating func nestedContainer<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try take { $0.container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer { try take { $0.unkeyedContainer() } }

    mutating func superDecoder() throws -> any Decoder { try take { $0 } }

    private mutating func take<Value>(_ read: (NodeDecoder) throws -> Value) throws -> Value {
        let value: Value = try read(current())
        currentIndex += 1
        return value
    }

    private func current() throws -> NodeDecoder {
        guard !isAtEnd else {
            let context = DecodingError.Context(
                codingPath: codingPath, debugDescription: "There are only \(nodes.count) elements.")
            throw DecodingError.valueNotFound(FerryXMLTree.Node.self, context)
        }
        return try decoder.nested(.node(nodes[currentIndex]), at: PathKey(intValue: currentIndex))
    }
}
