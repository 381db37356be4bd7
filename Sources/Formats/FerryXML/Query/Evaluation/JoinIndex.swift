/// A hash index of a sequence's items by the values of a key.
///
/// What two values are compared as depends on both types: text from a document equals another text by its characters,
/// and a number by its value. So there is a table for each type that the keys have been compared as.
final class JoinIndex {
    private struct TableKey: Hashable {
        let keyType: AtomicType
        let commonType: AtomicType
    }

    let items: [Item]
    let inputs: MemoInputs
    /// Nil until the same items are searched a second time, because one search is quicker without an index.
    var keys: [AtomicType: [(value: Item, offset: Int)]]?
    /// For XPath's `<` and the other ordering operators, the least and the greatest of the items as numbers.
    var extremes: [Item]?
    private var tables: [TableKey: [Int: [Int]]] = [:]

    init(items: [Item], inputs: MemoInputs) {
        self.items = items
        self.inputs = inputs
    }

    /// Lists of ascending offsets, which include every item with a key equal to one of `probes`. Nil if the index
    /// cannot tell, as when the types cannot be compared, so that a scan reports the error.
    func buckets(for probes: [Item], _ evaluator: Evaluator) throws -> [[Int]]? {
        let dialect: Dialect = evaluator.dialect
        // XPath compares a boolean with whether there are nodes, so even an empty side may match.
        guard let keys, dialect == .xquery || keys[.boolean] == nil && probes.first?.type != .boolean else {
            return nil
        }
        var buckets: [[Int]] = []
        for probe: Item in probes {
            for (keyType, entries): (AtomicType, [(value: Item, offset: Int)]) in keys {
                try evaluator.charge(bytes: 32 + (probe.asString?.utf8.count ?? 0))
                guard let type = probe.type?.commonType(with: keyType, in: dialect),
                    let hash = probe.hash(as: type, in: dialect)
                else { return nil }
                let name = TableKey(keyType: keyType, commonType: type)
                if tables[name] == nil { tables[name] = try Self.makeTable(of: entries, as: type, evaluator) }
                if let bucket = tables[name]?[hash] { buckets.append(bucket) }
            }
        }
        return buckets
    }

    private static func makeTable(of entries: [(value: Item, offset: Int)], as type: AtomicType, _ evaluator: Evaluator)
        throws -> [Int: [Int]]
    {
        var table: [Int: [Int]] = [:]
        for (value, offset): (Item, Int) in entries {
            try evaluator.charge(bytes: 128 + (value.asString?.utf8.count ?? 0))
            guard let hash = value.hash(as: type, in: evaluator.dialect), table[hash]?.last != offset else { continue }
            table[hash, default: []].append(offset)
        }
        return table
    }
}

extension AtomicType {
    /// The type in which `=` compares values of the two types (XQuery 1.0 3.5.2, XPath 1.0 3.4).
    fileprivate func commonType(with other: AtomicType, in dialect: Dialect) -> AtomicType? {
        if let own = numericRank, let theirs = other.numericRank {
            return max(own, theirs) == 0 ? .integer : own > theirs ? self : other
        }
        if dialect == .xpath { return numericRank == nil && other.numericRank == nil ? .string : .double }
        return switch (self, other) {
        case (.untypedAtomic, .untypedAtomic), (.string, .anyURI), (.anyURI, .string): .string
        case (.untypedAtomic, let type), (let type, .untypedAtomic): type.numericRank == nil ? type : .double
        default: self == other ? self : nil
        }
    }
}

extension Item {
    /// Nil if the value cannot be cast to the type.
    fileprivate func hash(as type: AtomicType, in dialect: Dialect) -> Int? {
        if dialect == .xpath, type == .double { return number(in: dialect).hashValue }
        guard let value = try? cast(to: type) else { return nil }
        return switch value {
        case .integer(let number, _): number.hashValue
        case .boolean(let truth): truth.hashValue
        case .moment(let moment): moment.secondsSince1970 &* 1_000_000_000 &+ Int(moment.nanoseconds)
        default: value.asDouble?.hashValue ?? Array(value.text().utf8).hashValue
        }
    }
}
