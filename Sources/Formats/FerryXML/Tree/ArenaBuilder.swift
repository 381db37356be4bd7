/// Writes an arena from front to back. Its user keeps ``size`` within ``maximumSize``.
struct ArenaBuilder {
    /// Offsets are 32 bits wide.
    static let maximumSize: Int = Int(UInt32.max)

    private static let searchedNames: Int = 16

    private var records: [Arena.Record] = []
    private var text: [UInt8] = []
    private var names: [FerryXMLName] = []
    private var nameIndices: [ObjectIdentifier: Int] = [:]
    private var parent: UInt32 = Arena.Record.noParent

    /// In bytes.
    var size: Int { records.count * MemoryLayout<Arena.Record>.stride + text.count }

    /// Starts a document or an element.
    mutating func open(_ kind: FerryXMLTree.Node.Kind, name: FerryXMLName? = nil) {
        add(kind, name: name, text: EmptyCollection())
        parent = UInt32(truncatingIfNeeded: records.count - 1)
    }

    mutating func close() {
        records[Int(parent)].end = UInt32(truncatingIfNeeded: records.count)
        parent = records[Int(parent)].parent
    }

    /// Adds a node without children. Text joins the text before it.
    mutating func add(_ kind: FerryXMLTree.Node.Kind, name: FerryXMLName? = nil, text bytes: some Collection<UInt8>) {
        if kind != .text || records.last.map({ $0.kind == .text && $0.parent == parent }) != true {
            let index: Int = name.map { self.index(of: $0) } ?? 0
            records.append(
                Arena.Record(kind, name: index, parent: parent, end: records.count + 1, textStart: text.count))
        }
        text.append(contentsOf: bytes)
    }

    /// Hands the tree over, and is ready for another.
    mutating func finish(identifierAttributes: Set<String> = []) -> Arena {
        defer { nameIndices.removeAll(keepingCapacity: nameIndices.count < 256) }
        return Arena(
            records: Self.take(&records), text: Self.take(&text), names: Self.take(&names),
            identifierAttributes: identifierAttributes)
    }

    private mutating func index(of name: FerryXMLName) -> Int {
        // Most small trees have a handful of names, which are quicker to search than to hash.
        if let index = names.prefix(Self.searchedNames).firstIndex(where: { $0.storage === name.storage }) {
            return index
        }
        if let index = nameIndices[ObjectIdentifier(name.storage)] { return index }
        if names.count >= Self.searchedNames { nameIndices[ObjectIdentifier(name.storage)] = names.count }
        names.append(name)
        return names.count - 1
    }

    /// A small array is copied to its exact size and its buffer is used again. A large one is not held twice.
    private static func take<Element>(_ array: inout [Element]) -> [Element] {
        let isSmall: Bool = array.count < 16 << 10
        defer { array.removeAll(keepingCapacity: isSmall) }
        return isSmall ? array.withUnsafeBufferPointer { Array($0) } : array
    }
}
