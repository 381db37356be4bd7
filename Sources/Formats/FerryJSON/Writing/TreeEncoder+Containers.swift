extension TreeEncoder {
    /// Adds members to an object. A key that is encoded twice keeps its last value.
    struct MemberEncoder<Key: CodingKey>: KeyedEncodingContainerProtocol {
        let owner: TreeEncoder

        var codingPath: [any CodingKey] { owner.codingPath }

        func encodeNil(forKey key: Key) { owner.members[owner.name(for: key)] = .finished(.null) }
        func encode(_ value: Int128, forKey key: Key) throws { try encode(FerryJSONNumber(value), forKey: key) }
        func encode(_ value: UInt128, forKey key: Key) throws { try encode(FerryJSONNumber(value), forKey: key) }

        func encode(_ value: some Encodable, forKey key: Key) throws {
            let name: String = owner.name(for: key)
            let tree: FerryJSONValue = try owner.tree(for: value, at: .key(name))
            owner.members[name] = .finished(tree)
        }

        func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) -> KeyedEncodingContainer<
            Nested
        > {
            open(key).container(keyedBy: type)
        }

        func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer { open(key).unkeyedContainer() }
        func superEncoder() -> any Encoder { open(PathStep.superKey) }
        func superEncoder(forKey key: Key) -> any Encoder { open(key) }

        /// Asking twice for the same key's container gives the same one.
        private func open(_ key: some CodingKey) -> TreeEncoder {
            let name: String = owner.name(for: key)
            if case .open(let existing) = owner.members[name] { return existing }
            let child: TreeEncoder = owner.child(at: .key(name))
            if case .finished(let value) = owner.members[name], value.object != nil || value.array != nil {
                child.store(value)
            }
            owner.members[name] = .open(child)
            return child
        }
    }

    /// Adds elements to an array.
    struct ElementEncoder: UnkeyedEncodingContainer {
        let owner: TreeEncoder

        var codingPath: [any CodingKey] { owner.codingPath }
        var count: Int { owner.elements.count }

        func encodeNil() { owner.elements.append(.finished(.null)) }
        func encode(_ value: Int128) throws { try encode(FerryJSONNumber(value)) }
        func encode(_ value: UInt128) throws { try encode(FerryJSONNumber(value)) }

        func encode(_ value: some Encodable) throws {
            let tree: FerryJSONValue = try owner.tree(for: value, at: .index(count))
            owner.elements.append(.finished(tree))
        }

        func nestedContainer<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
            superEncoder().container(keyedBy: type)
        }

        func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { superEncoder().unkeyedContainer() }

        func superEncoder() -> any Encoder {
            let child: TreeEncoder = owner.child(at: .index(count))
            owner.elements.append(.open(child))
            return child
        }
    }
}
