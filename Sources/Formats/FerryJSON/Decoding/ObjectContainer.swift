/// The members of an object, for `Decodable` types.
struct ObjectContainer<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let members: MemberLookup

    private var tape: Tape { members.tape }

    var codingPath: [any CodingKey] { tape.codingPath(to: members.object) }
    var allKeys: [Key] { members.names.compactMap { Key(stringValue: $0) } }

    func contains(_ key: Key) -> Bool { members.find(key.stringValue) != nil }

    func decodeNil(forKey key: Key) throws -> Bool { tape.isNull(at: try index(of: key)) }

    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
        try tape.decode(type, at: index(of: key))
    }

    func decodeIfPresent<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value? {
        guard let index = indexIfPresent(of: key) else { return nil }
        return try tape.decode(type, at: index)
    }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<Nested>
    {
        try TapeDecoder(tape: tape, index: index(of: key)).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try TapeDecoder(tape: tape, index: index(of: key)).unkeyedContainer()
    }

    func superDecoder() throws -> any Decoder { try decoder(for: PathStep.superKey.stringValue) }

    func superDecoder(forKey key: Key) throws -> any Decoder { try decoder(for: key.stringValue) }

    /// As in Foundation, a missing key gives a decoder of null.
    private func decoder(for name: String) throws -> TapeDecoder {
        if let index = members.find(name) { return TapeDecoder(tape: tape, index: index) }
        return try Parser.withTape(of: Array("null".utf8), charset: nil, options: tape.options) {
            TapeDecoder(tape: $0, index: 0)
        }
    }

    @inline(__always)
    private func index(of key: Key) throws -> Int {
        guard let index = members.find(key.stringValue) else { throw missing(key) }
        return index
    }

    @inline(__always)
    private func indexIfPresent(of key: Key) -> Int? {
        members.find(key.stringValue).flatMap { tape.isNull(at: $0) ? nil : $0 }
    }

    @inline(never)
    private func missing(_ key: Key) -> DecodingError {
        let note: String = tape.options.keys.isUnchanged ? "" : ", after the key strategy is applied"
        return .keyNotFound(key, tape.context("The object has no key '\(key.stringValue)'\(note)", at: members.object))
    }
}

/// Short cuts for the commonest types, and the two for which the standard library's default is to fail.
extension ObjectContainer {
    func decode(_ type: Bool.Type, forKey key: Key) throws -> Bool { try tape.bool(at: index(of: key)) }

    func decode(_ type: String.Type, forKey key: Key) throws -> String { try tape.string(at: index(of: key)) }

    func decode(_ type: Double.Type, forKey key: Key) throws -> Double { try tape.double(at: index(of: key)) }

    func decode(_ type: Int.Type, forKey key: Key) throws -> Int { try tape.integer(type, at: index(of: key)) }

    func decode(_ type: Int64.Type, forKey key: Key) throws -> Int64 { try tape.integer(type, at: index(of: key)) }

    func decode(_ type: Int128.Type, forKey key: Key) throws -> Int128 { try tape.integer(type, at: index(of: key)) }

    func decode(_ type: UInt128.Type, forKey key: Key) throws -> UInt128 { try tape.integer(type, at: index(of: key)) }

    func decodeIfPresent(_ type: Bool.Type, forKey key: Key) throws -> Bool? {
        try indexIfPresent(of: key).map { try tape.bool(at: $0) }
    }

    func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? {
        try indexIfPresent(of: key).map { try tape.string(at: $0) }
    }

    func decodeIfPresent(_ type: Double.Type, forKey key: Key) throws -> Double? {
        try indexIfPresent(of: key).map { try tape.double(at: $0) }
    }

    func decodeIfPresent(_ type: Int.Type, forKey key: Key) throws -> Int? {
        try indexIfPresent(of: key).map { try tape.integer(type, at: $0) }
    }
}
