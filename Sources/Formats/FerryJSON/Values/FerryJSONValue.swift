import FerryBytes

/// Any JSON value, with its keys in order and every digit of its numbers.
///
/// ```swift
/// let forecast = try FerryJSONValue(parsing: data)
/// let high = forecast["days"]?[0]?["high"]?.number?.double
/// ```
///
/// It is `Codable`, so it can be a stream's element or a property of your own type. Coders other than Ferry's do not
/// keep order or digits.
///
/// Duplicate keys are kept. Equality compares key order, duplicates and the text of numbers, so `1.0` does not equal
/// `1`.
public enum FerryJSONValue: Hashable, Sendable {
    /// `null`.
    case null
    /// `true` or `false`.
    case bool(Bool)
    /// A number, as it was written.
    case number(FerryJSONNumber)
    /// A string.
    case string(String)
    /// An array.
    case array([FerryJSONValue])
    /// An object.
    case object(FerryMembers<FerryJSONValue>)

    /// Parses a document with the default limits. ``FerryJSONDecoder`` has the options and reads streams.
    public init(parsing data: some FerryByteChunk) throws {
        self = try FerryJSONDecoder().decode(Self.self, from: data)
    }

    /// Parses a document that is in a string.
    public init(parsing text: String) throws { try self.init(parsing: Array(text.utf8)) }

    /// The value, if it is a boolean.
    public var bool: Bool? { if case .bool(let value) = self { value } else { nil } }

    /// The value, if it is a number.
    public var number: FerryJSONNumber? { if case .number(let value) = self { value } else { nil } }

    /// The value, if it is a string.
    public var string: String? { if case .string(let value) = self { value } else { nil } }

    /// The elements, if it is an array.
    public var array: [FerryJSONValue]? { if case .array(let value) = self { value } else { nil } }

    /// The members, if it is an object.
    public var object: FerryMembers<FerryJSONValue>? { if case .object(let value) = self { value } else { nil } }

    /// An object's value for a key. Nil if there is none, or this is not an object.
    public subscript(key: String) -> FerryJSONValue? { object?[key] }

    /// An array's element. Nil if there is none, or this is not an array.
    public subscript(index: Int) -> FerryJSONValue? { array.flatMap { $0.indices.contains(index) ? $0[index] : nil } }

    /// The value at a JSON Pointer such as `/days/0/high`, or nil if there is none.
    ///
    /// - Throws: `invalidPointer`.
    public func value(at pointer: String) throws -> FerryJSONValue? {
        try [PathStep](pointer: pointer).map(\.stringValue).reduce(self) { (value: FerryJSONValue?, name) in
            value?[name] ?? Int(name).flatMap { String($0) == name ? value?[$0] : nil }
        }
    }
}

extension FerryJSONValue: CustomStringConvertible {
    /// The value as compact JSON.
    public var description: String {
        var printer = Printer()
        do { try printer.write(self) } catch { return "\(error)" }
        return String(decoding: printer.bytes, as: UTF8.self)
    }
}

// There is no nil literal: it would make `value["key"] == nil` ambiguous. Write `.null`.
extension FerryJSONValue: ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
    ExpressibleByStringInterpolation, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    /// A boolean.
    public init(booleanLiteral value: Bool) { self = .bool(value) }

    /// A whole number.
    public init(integerLiteral value: Int64) { self = .number(FerryJSONNumber(value)) }

    /// A number, or null for a literal too large for a `Double`.
    public init(floatLiteral value: Double) { self = FerryJSONNumber(value).map(Self.number) ?? .null }

    /// A string.
    public init(stringLiteral value: String) { self = .string(value) }

    /// An array.
    public init(arrayLiteral elements: FerryJSONValue...) { self = .array(elements) }

    /// An object, with its keys in the order of the literal.
    public init(dictionaryLiteral elements: (String, FerryJSONValue)...) {
        self = .object(FerryMembers(elements.map { (key: $0, value: $1) }))
    }
}
