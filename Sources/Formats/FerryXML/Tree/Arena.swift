import Synchronization

/// An immutable tree in three flat arrays: sixteen bytes a node, in document order, beside its text and names.
///
/// An element's attributes and namespace declarations follow it directly, and then its children, so every subtree
/// is one range and no walk needs recursion.
final class Arena: Sendable {
    struct Record {
        static var noParent: UInt32 { .max }

        private let kindAndName: UInt32
        let parent: UInt32
        /// The index after the last node inside this one.
        var end: UInt32
        /// A node's own text runs from here to where the next node's starts.
        let textStart: UInt32

        init(_ kind: FerryXMLTree.Node.Kind, name: Int, parent: UInt32, end: Int, textStart: Int) {
            kindAndName = UInt32(truncatingIfNeeded: name) << 3 | UInt32(kind.code)
            self.parent = parent
            self.end = UInt32(truncatingIfNeeded: end)
            self.textStart = UInt32(truncatingIfNeeded: textStart)
        }

        var kind: FerryXMLTree.Node.Kind { FerryXMLTree.Node.Kind(code: UInt8(kindAndName & 7)) }
        var name: Int { Int(kindAndName >> 3) }
        /// Whether the node is part of a start tag, and so is not a child of any node.
        var isInTag: Bool { kind == .attribute || kind == .namespace }
    }

    private static let count = Atomic<Int>(0)

    /// Orders nodes of different trees.
    let serial: Int = count.wrappingAdd(1, ordering: .relaxed).newValue
    let records: [Record]
    let text: [UInt8]
    let names: [FerryXMLName]
    /// As ``Doctype/identifierAttributes``.
    let identifierAttributes: Set<String>

    init(records: [Record], text: [UInt8], names: [FerryXMLName], identifierAttributes: Set<String>) {
        self.records = records
        self.text = text
        self.names = names
        self.identifierAttributes = identifierAttributes
    }

    func kind(at index: Int) -> FerryXMLTree.Node.Kind { records[index].kind }

    /// Only for a node of a kind that has a name.
    func name(at index: Int) -> FerryXMLName { names[records[index].name] }

    func end(of index: Int) -> Int { Int(records[index].end) }

    func parent(of index: Int) -> Int? { records[index].parent == Record.noParent ? nil : Int(records[index].parent) }

    /// The node's attributes and namespace declarations.
    func tag(of index: Int) -> Range<Int> {
        var next: Int = index + 1
        while next < end(of: index), records[next].isInTag { next += 1 }
        return index + 1..<next
    }

    func children(of index: Int) -> some Sequence<Int> {
        let limit: Int = end(of: index)
        return sequence(state: tag(of: index).upperBound) { next in
            guard next < limit else { return nil }
            defer { next = self.end(of: next) }
            return next
        }
    }

    func nextSibling(of index: Int) -> Int? {
        guard !records[index].isInTag, let parent = parent(of: index), end(of: index) < end(of: parent) else {
            return nil
        }
        return end(of: index)
    }

    /// Finding it means climbing out of its last descendant, and `climbed` counts the levels.
    func previousSibling(of index: Int, climbed: inout Int) -> Int? {
        guard !records[index].isInTag, let parent = parent(of: index), index - 1 > parent else { return nil }
        var previous: Int = index - 1
        while let above = self.parent(of: previous), above != parent {
            previous = above
            climbed = climbed + 1
        }
        return records[previous].isInTag ? nil : previous
    }

    func ownText(at index: Int) -> ArraySlice<UInt8> { text[textRange(at: index)] }

    private func ownString(at index: Int) -> String {
        text.withUnsafeBufferPointer { String(utf8: Bytes(rebasing: $0[textRange(at: index)])) }
    }

    private func textRange(at index: Int) -> Range<Int> {
        Int(records[index].textStart)..<(index + 1 < records.count ? Int(records[index + 1].textStart) : text.count)
    }

    /// The string value, as XPath defines it.
    func stringValue(at index: Int) -> String {
        guard kind(at: index) == .element || kind(at: index) == .document else { return ownString(at: index) }
        let inside: Range<Int> = tag(of: index).upperBound..<end(of: index)
        if inside.count == 1, kind(at: inside.lowerBound) == .text {
            return ownString(at: inside.lowerBound)
        }
        var gathered: [UInt8] = []
        for inner: Int in inside where kind(at: inner) == .text { gathered += ownText(at: inner) }
        return String(utf8: gathered)
    }

    /// The declarations in force at an element, in document order. One that undoes another is left out.
    func bindingsInScope(at index: Int) -> [Int] {
        var prefixes: Set<String> = []
        var found: [Int] = []
        for element: Int in sequence(first: index, next: parent) {
            for inner: Int in tag(of: element).reversed() where kind(at: inner) == .namespace {
                let binding: FerryXMLName = name(at: inner)
                if prefixes.insert(binding.localName).inserted, !binding.uri.isEmpty { found.append(inner) }
            }
        }
        return found.reversed()
    }
}
