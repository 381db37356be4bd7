import FerryPlatform

extension Tape {
    /// Decodes any type. The types that are decoded directly, such as `String`, `Date` and `URL`, are recognised by
    /// comparing metatypes, since a cast costs more than decoding them does.
    func decode<Value: Decodable>(_ type: Value.Type, at index: Int) throws -> Value {
        @inline(__always) func same<Known>(_ value: Known) -> Value { unsafeBitCast(value, to: type) }
        let kind: Token.Kind = entries[index].kind
        if type == FerryJSONValue.self { return same(try tree(at: index)) }
        if type == Date.self { return same(try options.dates.decode(TapeDecoder(tape: self, index: index))) }
        if kind == .array {
            if type == [String].self { return same(try elements(at: index, string)) }
            if type == [Int].self { return same(try elements(at: index) { try integer(Int.self, at: $0) }) }
            if type == [Double].self { return same(try elements(at: index, double)) }
        }
        if type == String.self { return same(try string(at: index)) }
        if type == Int.self { return same(try integer(Int.self, at: index)) }
        if type == Double.self { return same(try double(at: index)) }
        if type == URL.self { return same(try parseString(at: index, as: "a URL") { URL(string: $0) }) }
        if type == Data.self { return same(try parseString(at: index, as: "Base64") { Data(base64Encoded: $0) }) }
        if type == Decimal.self { return same(try fitting(number(at: index).decimal, at: index)) }
        if type == FerryJSONNumber.self { return same(try number(at: index)) }
        let keepsKeys: Bool = kind == .object && !options.keys.isUnchanged && type is any AnyDictionary.Type
        return try Value(from: TapeDecoder(tape: self, index: index, keepsKeys: keepsKeys))
    }

    func isNull(at index: Int) -> Bool { entries[index].kind == .null }

    func bool(at index: Int) throws -> Bool {
        let kind: Token.Kind = entries[index].kind
        guard kind == .true || kind == .false else { throw mismatch(Bool.self, "a boolean", at: index) }
        return kind == .true
    }

    func string(at index: Int) throws -> String {
        guard entries[index].kind.isString else { throw mismatch(String.self, "a string", at: index) }
        return Escapes.text(of: entries[index].token, in: bytes)
    }

    func integer<Number: FixedWidthInteger>(_ type: Number.Type, at index: Int) throws -> Number {
        try fitting(
            NumberText.integer(digits(of: type, at: index), isPlain: entries[index].kind == .integer), at: index)
    }

    func double(at index: Int) throws -> Double {
        try fitting(NumberText.double(digits(of: Double.self, at: index)), at: index)
    }

    func float(at index: Int) throws -> Float {
        try fitting(NumberText.floatingPoint(digits(of: Float.self, at: index)), at: index)
    }

    func parseString<Value>(at index: Int, as expected: String, _ parse: (String) -> Value?) throws -> Value {
        guard let value = parse(try string(at: index)) else {
            throw corrupted("The string is not \(expected)", at: index)
        }
        return value
    }

    private func number(at index: Int) throws -> FerryJSONNumber {
        FerryJSONNumber(checked: String(decoding: try digits(of: FerryJSONNumber.self, at: index), as: UTF8.self))
    }

    private func tree(at index: Int) throws -> FerryJSONValue {
        switch entries[index].kind {
        case .null, .close: .null
        case .true, .false: .bool(try bool(at: index))
        case .integer, .real: .number(try number(at: index))
        case .string, .escapedString: .string(try string(at: index))
        case .array: .array(try elements(at: index, tree))
        case .object: .object(FerryMembers(try elements(at: index) { (key: key(of: $0), value: try tree(at: $0)) }))
        }
    }

    @inline(__always)
    private func elements<Element>(at index: Int, _ decode: (Int) throws -> Element) rethrows -> [Element] {
        var elements: [Element] = []
        elements.reserveCapacity(children(of: index).count { _ in true })
        for child in children(of: index) { elements.append(try decode(child)) }
        return elements
    }

    @inline(__always)
    private func digits(of type: Any.Type, at index: Int) throws -> UnsafeRawBufferPointer {
        guard entries[index].kind.isNumber else { throw mismatch(type, "a number", at: index) }
        return text(at: index)
    }

    @inline(__always)
    private func fitting<Number>(_ number: Number?, at index: Int) throws -> Number {
        guard let number else { throw corrupted("The number does not fit in \(Number.self)", at: index) }
        return number
    }
}
