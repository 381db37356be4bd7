import FerryPlatform

/// An encoder's settings behind one reference.
final class EncodingOptions {
    let encoder: FerryJSONEncoder

    init(_ encoder: FerryJSONEncoder) { self.encoder = encoder }
}

/// Gathers one value's parts into a tree. `Encodable` may fill nested containers in any order, so text cannot be
/// written as it goes.
final class TreeEncoder: Encoder {
    enum Part {
        case finished(FerryJSONValue)
        /// A nested container, which its owner may still add to.
        case open(TreeEncoder)
    }

    /// A path that shares its start with its parent's, and keeps no encoder alive.
    private indirect enum Path {
        case root
        case child(PathStep, of: Path)
    }

    private enum Shape {
        case single, array, object
    }

    let options: EncodingOptions
    var members: FerryMembers<Part> = [:]
    var elements: [Part] = []
    private var single: FerryJSONValue?
    private var shape: Shape?
    private var hasMixedShapes: Bool = false
    private var isDictionary: Bool = false
    private var path: Path = .root
    private var depth: Int = 0

    init(options: EncodingOptions) { self.options = options }

    var userInfo: [CodingUserInfoKey: Any] { options.encoder.userInfo }

    var codingPath: [any CodingKey] {
        var (steps, rest): ([any CodingKey], Path) = ([], path)
        while case .child(let step, let parent) = rest {
            steps.append(step)
            rest = parent
        }
        return steps.reversed()
    }

    func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        become(.object)
        return KeyedEncodingContainer(MemberEncoder(owner: self))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer {
        become(.array)
        return ElementEncoder(owner: self)
    }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    /// The key in the JSON for a coding key.
    func name(for key: some CodingKey) -> String {
        guard !isDictionary, let convert = options.encoder.keyEncodingStrategy.convert else { return key.stringValue }
        return convert(key.stringValue)
    }

    /// An encoder for a child, or with no step, for a value that stands in this one's place.
    func child(at step: PathStep?) -> TreeEncoder {
        let child = TreeEncoder(options: options)
        (child.path, child.depth) = step.map { (.child($0, of: path), depth + 1) } ?? (path, depth)
        return child
    }

    func tree<Value: Encodable>(for value: Value, at step: PathStep?) throws -> FerryJSONValue {
        @inline(__always) func known<Known>(_ type: Known.Type) -> Known? {
            Value.self == type ? unsafeBitCast(value, to: type) : nil
        }
        if let text = known(String.self) { return .string(text) }
        if let number = known(Int.self) { return .number(FerryJSONNumber(number)) }
        if let flag = known(Bool.self) { return .bool(flag) }
        if let number = known(Double.self).flatMap({ FerryJSONNumber($0) }) { return .number(number) }
        if let tree = known(FerryJSONValue.self) { return tree }
        if let number = known(FerryJSONNumber.self) { return .number(number) }
        if let url = known(URL.self) { return .string(url.absoluteString) }
        if let data = known(Data.self) { return .string(data.base64EncodedString()) }
        let encoder: TreeEncoder = child(at: step)
        guard encoder.depth <= PathStep.maximumDepth else { throw FerryJSONError(.limitExceeded, PathStep.tooDeep) }
        if let date = known(Date.self) {
            try options.encoder.dateEncodingStrategy.encode(date, encoder)
        } else if let decimal = known(Decimal.self) {
            try encoder.store(FerryJSONNumber(decimal.description), for: decimal)
        } else {
            encoder.isDictionary = Value.self is any AnyDictionary.Type
            try value.encode(to: encoder)
        }
        return try encoder.finish()
    }

    private func finish() throws -> FerryJSONValue {
        func tree(of part: Part) throws -> FerryJSONValue {
            switch part {
            case .finished(let value): value
            case .open(let encoder): try encoder.finish()
            }
        }
        guard !hasMixedShapes else { throw invalid(self, "The type encodes itself as more than one value") }
        if let single { return single }
        if shape == .array { return .array(try elements.map(tree)) }
        let object = FerryMembers<FerryJSONValue>(try members.map { ($0.key, try tree(of: $0.value)) })
        return .object(isDictionary ? object.sortedByKey() : object)
    }

    private func become(_ wanted: Shape) {
        // A class may encode its superclass as a single value, and then add to the same object or array.
        if wanted == .object, let object = single?.object {
            members = FerryMembers(object.map { ($0.key, .finished($0.value)) })
            single = nil
        } else if wanted == .array, let array = single?.array {
            elements = array.map(Part.finished)
            single = nil
        } else if shape != nil, shape != wanted || wanted == .single {
            hasMixedShapes = true
        }
        shape = wanted
    }

    func store(_ value: FerryJSONValue) {
        become(.single)
        single = value
    }

    private func store(_ number: FerryJSONNumber?, for value: Any) throws {
        guard let number else { throw invalid(value, "JSON has no NaN or infinity") }
        store(.number(number))
    }

    private func invalid(_ value: Any, _ reason: String) -> EncodingError {
        .invalidValue(value, EncodingError.Context(codingPath: codingPath, debugDescription: reason))
    }
}

/// Every standard scalar ends up here when it encodes itself, so the other containers need only their generic methods.
extension TreeEncoder: SingleValueEncodingContainer {
    func encodeNil() { store(.null) }
    func encode(_ value: Bool) { store(.bool(value)) }
    func encode(_ value: String) { store(.string(value)) }
    func encode(_ value: Double) throws { try store(FerryJSONNumber(value), for: value) }
    func encode(_ value: Float) throws { try store(FerryJSONNumber(value), for: value) }
    func encode(_ value: Int) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: Int8) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: Int16) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: Int32) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: Int64) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: Int128) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: UInt) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: UInt8) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: UInt16) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: UInt32) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: UInt64) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: UInt128) { store(.number(FerryJSONNumber(value))) }
    func encode(_ value: some Encodable) throws { store(try tree(for: value, at: nil)) }
}
