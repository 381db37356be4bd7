/// A dictionary that knows which key was used longest ago. Every operation takes constant time.
package struct LRUDictionary<Key: Hashable, Value> {
    /// One link of a ring, whose node 0 holds nothing and stands between the newest and the oldest.
    fileprivate struct Node {
        var content: (key: Key, value: Value)?
        var older: Int = 0
        var newer: Int = 0
    }

    private var nodes: [Node] = [Node()]
    private var positions: [Key: Int] = [:]
    private var vacancies: [Int] = []

    package init() {}

    package var count: Int { positions.count }

    package func contains(_ key: Key) -> Bool { positions[key] != nil }

    /// The value for `key`, which becomes the newest.
    package mutating func use(_ key: Key) -> Value? {
        guard let position = positions[key] else { return nil }
        unlink(position)
        linkAsNewest(position)
        return nodes[position].content?.value
    }

    /// Adds a key that is not in the list.
    package mutating func add(_ value: Value, for key: Key) {
        let position: Int = vacancies.popLast() ?? nodes.count
        if position == nodes.count { nodes.append(Node()) }
        nodes[position].content = (key, value)
        positions[key] = position
        linkAsNewest(position)
    }

    package mutating func remove(_ key: Key) -> Value? {
        guard let position = positions.removeValue(forKey: key) else { return nil }
        unlink(position)
        vacancies.append(position)
        return nodes[position].content.take()?.value
    }

    package mutating func removeOldest() -> (Key, Value)? {
        nodes[nodes[0].newer].content.flatMap { oldest in remove(oldest.key).map { (oldest.key, $0) } }
    }

    private mutating func unlink(_ position: Int) {
        let (older, newer): (Int, Int) = (nodes[position].older, nodes[position].newer)
        nodes[older].newer = newer
        nodes[newer].older = older
    }

    private mutating func linkAsNewest(_ position: Int) {
        let newest: Int = nodes[0].older
        (nodes[position].older, nodes[position].newer) = (newest, 0)
        nodes[newest].newer = position
        nodes[0].older = position
    }
}

extension LRUDictionary: Sendable where Key: Sendable, Value: Sendable {}
extension LRUDictionary.Node: Sendable where Key: Sendable, Value: Sendable {}
