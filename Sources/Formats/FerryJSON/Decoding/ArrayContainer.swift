/// The elements of an array, for `Decodable` types. It advances only when an element has been decoded.
///
/// Its fields are narrow so that it fits in an existential without an allocation.
struct ArrayContainer: UnkeyedDecodingContainer {
    private let tape: Tape
    private let array: Int32
    private var next: Int32
    private var place: Int32 = 0
    private let end: Int32

    init(_ decoder: TapeDecoder) {
        tape = decoder.tape
        array = Int32(decoder.index)
        next = array + 1
        end = array + Int32(tape.entries[decoder.index].length)
    }

    var codingPath: [any CodingKey] { tape.codingPath(to: Int(array)) }
    var count: Int? { tape.count(of: Int(array)) }
    var currentIndex: Int { Int(place) }
    var isAtEnd: Bool { next == end }

    mutating func decodeNil() throws -> Bool {
        guard tape.isNull(at: try current(Any?.self)) else { return false }
        advance()
        return true
    }

    mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        try take(type) { try $0.tape.decode(type, at: $0.index) }
    }

    mutating func decode(_ type: Int128.Type) throws -> Int128 { try take(type) { try $0.decode(type) } }

    mutating func decode(_ type: UInt128.Type) throws -> UInt128 { try take(type) { try $0.decode(type) } }

    mutating func nestedContainer<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try take([String: Any].self) { try $0.container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
        try take([Any].self) { try $0.unkeyedContainer() }
    }

    mutating func superDecoder() throws -> any Decoder { try take((any Decoder).self) { $0 } }

    @inline(__always)
    private mutating func take<Value>(_ type: Any.Type, _ decode: (TapeDecoder) throws -> Value) throws -> Value {
        let value: Value = try decode(TapeDecoder(tape: tape, index: try current(type)))
        advance()
        return value
    }

    private func current(_ type: Any.Type) throws -> Int {
        guard isAtEnd else { return Int(next) }
        throw DecodingError.valueNotFound(type, tape.context("The array ends after \(place) elements", at: Int(array)))
    }

    private mutating func advance() {
        next &+= Int32(truncatingIfNeeded: tape.entries[Int(next)].span)
        place &+= 1
    }
}
