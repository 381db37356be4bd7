import FerryJSON
import FerryPlatform

/// Any property list, with its keys in order.
///
/// ```swift
/// let info = try FerryPropertyListValue(parsing: data)  // XML, binary or OpenStep
/// let version = info["CFBundleVersion"]?.string
/// let binary = try info.serialized(as: .binary)
/// ```
public enum FerryPropertyListValue: Hashable, Sendable {
    /// A string. OpenStep has no numbers, booleans or dates, so in that format they are strings too.
    case string(String)
    /// A whole number. The formats hold those from `Int64.min` to `UInt64.max`.
    case integer(Int128)
    /// A floating-point number, which may be infinite or NaN.
    case real(Double)
    /// A boolean.
    case bool(Bool)
    /// A moment in time.
    case date(Date)
    /// Bytes.
    case data(Data)
    /// A reference to an object in a keyed archive.
    case uid(UInt32)
    /// An array.
    case array([FerryPropertyListValue])
    /// A dictionary.
    case dictionary(FerryMembers<FerryPropertyListValue>)

    /// The value, if it is a string.
    public var string: String? { if case .string(let value) = self { value } else { nil } }

    /// The value, if it is an integer that fits an `Int`.
    public var integer: Int? { if case .integer(let value) = self { Int(exactly: value) } else { nil } }

    /// The value, if it is a real.
    public var real: Double? { if case .real(let value) = self { value } else { nil } }

    /// The value, if it is a boolean.
    public var bool: Bool? { if case .bool(let value) = self { value } else { nil } }

    /// The value, if it is a date.
    public var date: Date? { if case .date(let value) = self { value } else { nil } }

    /// The value, if it is data.
    public var data: Data? { if case .data(let value) = self { value } else { nil } }

    /// The elements, if it is an array.
    public var array: [FerryPropertyListValue]? { if case .array(let value) = self { value } else { nil } }

    /// The members, if it is a dictionary.
    public var dictionary: FerryMembers<FerryPropertyListValue>? {
        if case .dictionary(let value) = self { value } else { nil }
    }

    /// A dictionary's value for a key. Nil if there is none, or this is not a dictionary.
    public subscript(key: String) -> FerryPropertyListValue? { dictionary?[key] }

    /// An array's element. Nil if there is none, or this is not an array.
    public subscript(index: Int) -> FerryPropertyListValue? {
        array.flatMap { $0.indices.contains(index) ? $0[index] : nil }
    }
}

extension FerryPropertyListValue {
    static let integerRange: ClosedRange<Int128> = Int128(Int64.min)...Int128(UInt64.max)
    static let integerTooWide: String = "The integer does not fit in the 64 bits that a property list has for it"

    /// Outside binary lists, a UID is a dictionary with this one key.
    static let uidKey: String = "CF$UID"

    /// The dictionary, or the UID that it stands for.
    init(dictionaryOrUID members: FerryMembers<FerryPropertyListValue>) {
        let uid: UInt32? = members.count == 1 ? members[Self.uidKey]?.integer.flatMap { UInt32(exactly: $0) } : nil
        self = uid.map(Self.uid) ?? .dictionary(members)
    }

    static func checkRange(of integer: Int128) throws {
        guard integerRange.contains(integer) else { throw FerryPropertyListError(.unrepresentable, integerTooWide) }
    }
}

extension FerryPropertyListValue: ExpressibleByStringInterpolation, ExpressibleByIntegerLiteral,
    ExpressibleByFloatLiteral,
    ExpressibleByBooleanLiteral, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    /// A string.
    public init(stringLiteral value: String) { self = .string(value) }

    /// An integer.
    public init(integerLiteral value: Int64) { self = .integer(Int128(value)) }

    /// A real.
    public init(floatLiteral value: Double) { self = .real(value) }

    /// A boolean.
    public init(booleanLiteral value: Bool) { self = .bool(value) }

    /// An array.
    public init(arrayLiteral elements: FerryPropertyListValue...) { self = .array(elements) }

    /// A dictionary, with its keys in the order of the literal.
    public init(dictionaryLiteral elements: (String, FerryPropertyListValue)...) {
        self = .dictionary(FerryMembers(elements.map { (key: $0, value: $1) }))
    }
}
