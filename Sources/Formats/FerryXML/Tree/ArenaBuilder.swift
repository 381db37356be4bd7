/// Writes an arena from front to back. Its user keeps ``size`` within ``maximumSize``.
struct ArenaBuilder {
    /// Offsets are 32 bits wide.
    static let maximumSize = Int(UInt32.max)

    private static let searchedNames: Int = 16

    private var records: [Arena.Record] = []
    private var text: [UInt8] = []
    private var names: [FerryXMLName] = []
    private var nameIndices: [ObjectIdentifier: Int] = [:]
    private var parent: UInt32 = Arena.Record.noParent

    /// In bytes.
    var size: Int { records.count * MemoryLayout<Arena.Record>.stride + text.count }

    /// Starts a document or an element.
    @inline(__always)
    mutating func open(_ kind: FerryXMLTree.Node.Kind, name: FerryXMLName? = nil) {
        addRecord(kind, name: name)
        parent = UInt32(truncatingIfNeeded: records.count - 1)
    }

    mutating func close() {
        records[Int(parent)].end = UInt32(truncatingIfNeeded: records.count)
        parent = records[Int(parent)].parent
    }

    /// Adds a node without children. Text joins the text before it.
    @inline(__always)
    mutating func add(_ kind: FerryXMLTree.Node.Kind, name: FerryXMLName? = nil, text bytes: some Collection<UInt8>) {
        if kind != .text || records.last.map({ $0.kind == .text && $0.parent == parent }) != true {
            addRecord(kind, name: name)
        }
        text.append(contentsOf: bytes)
    }

    @inline(__always)
    private mutating func addRecord(_ kind: FerryXMLTree.Node.Kind, name: FerryXMLName?) {
        let index: Int = name.map { self.index(of: $0) } ?? 0
        records.append(Arena.Record(kind, name: index, parent: parent, end: records.count + 1, textStart: text.count))
    }

    /// Hands the tree over, and is ready for another.
    mutating func finish(identifierAttributes: Set<String> = []) -> Arena {
        if !nameIndices.isEmpty { nameIndices.removeAll(keepingCapacity: nameIndices.count < 256) }
        return Arena(
            records: Self.take(&records), text: Self.take(&text), names: Self.take(&names),
            identifierAttributes: identifierAttributes)
    }

    private mutating func index(of name: FerryXMLName) -> Int {
        // Most small trees have a handful of names, which are quicker to search than to hash.
        for index in 0..<min(names.count, Self.searchedNames) where names[index].storage === name.storage {
            return index
        }
        if let index = nameIndices[ObjectIdentifier(name.storage)] { return index }
        if names.count >= Self.searchedNames { nameIndices[ObjectIdentifier(name.storage)] = names.count }
        names.append(name)
        return names.count - 1
    }

    /// A small array is copied to its exact size and its buffer is used again. A large one is not copied, to avoid
    /// holding it twice.
    @inline(__always)
    private static func take<Element>(_ array: inout [Element]) -> [Element] {
        let isSmall: Bool = array.count < 16 << 10
        defer { array.removeAll(keepingCapacity: isSmall) }
        guard isSmall else { return array }
        // With no capacity, the initialiser below would write to the empty storage that all threads share.
        guard !array.isEmpty else { return [] }
        return array.withUnsafeBufferPointer { source in
            Array(unsafeUninitializedCapacity: source.count) { copy, count in
                if let start = source.baseAddress { copy.baseAddress?.initialize(from: start, count: source.count) }
                count = source.count
            }
        }
    }
}
