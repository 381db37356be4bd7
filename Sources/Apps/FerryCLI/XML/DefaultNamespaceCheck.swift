import FerryXML

/// Finds out whether a query came up empty only because the document has a default namespace.
struct DefaultNamespaceCheck {
    /// With `--each`, most misses are real, and each check parses the element again.
    private var checksLeft: Int = 100

    /// If `query` finds something once default namespaces are removed, returns the first few of those namespaces. It
    /// returns them only once.
    mutating func namespaces(
        hiding result: FerryXMLValue, in node: FerryXMLTree.Node,
        from query: (FerryXMLTree.Node) throws -> FerryXMLValue
    ) -> [String]? {
        guard checksLeft > 0, Self.isNothing(result) else { return nil }
        checksLeft -= 1
        var seen: Set<String> = []
        let uris: [String] = ([node] + node.descendants(named: "*")).compactMap(\.name)
            .compactMap { $0.prefix == nil ? $0.namespaceURI : nil }.filter { seen.insert($0).inserted }
        guard !uris.isEmpty, let plain = try? FerryXMLTree(parsing: Self.removingDefaultNamespaces(from: node.xml())),
            let other = try? query(node.kind == .document ? plain.document : plain.root), !Self.isNothing(other)
        else { return nil }
        checksLeft = 0
        return Array(uris.prefix(3))
    }

    /// Whether the value has no items, or is what `count`, `string` or `boolean` returns for no items.
    private static func isNothing(_ value: FerryXMLValue) -> Bool { !value.boolean && value.items.count <= 1 }

    /// `xml()` always writes a declaration this way, and escapes any quote inside it.
    private static func removingDefaultNamespaces(from xml: String) -> [UInt8] {
        let opening: [UInt8] = Array(" xmlns=".utf8)
        let quote = UInt8(ascii: "\"")
        var output: [UInt8] = []
        var isInTag: Bool = false
        var isSkipping: Bool = false
        for byte in xml.utf8 {
            if isSkipping {
                isSkipping = byte != quote
            } else if byte == quote, isInTag, output.suffix(opening.count).elementsEqual(opening) {
                output.removeLast(opening.count)
                isSkipping = true
            } else {
                isInTag = byte == UInt8(ascii: "<") || isInTag && byte != UInt8(ascii: ">")
                output.append(byte)
            }
        }
        return output
    }
}
