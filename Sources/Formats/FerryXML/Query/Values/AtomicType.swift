/// The types of XML Schema that queries can use.
enum AtomicType: String, Sendable {
    case anyAtomicType
    case untypedAtomic
    case string
    case anyURI
    case boolean
    case integer
    case long, int, short, byte
    case nonNegativeInteger, positiveInteger, nonPositiveInteger, negativeInteger
    case unsignedLong, unsignedInt, unsignedShort, unsignedByte
    case decimal
    case float
    case double
    case date
    case time
    case dateTime

    /// The other built-in atomic types, which are reported as unsupported rather than unknown.
    static let unsupportedNames: Set<Substring> = Set(
        """
        duration yearMonthDuration dayTimeDuration gYear gYearMonth gMonth gMonthDay gDay hexBinary base64Binary QName \
        NOTATION normalizedString token language NMTOKEN Name NCName ID IDREF ENTITY
        """.split(separator: " "))

    var name: String { "xs:\(rawValue)" }

    /// Arithmetic is done in the operand type of higher rank.
    var numericRank: Int? {
        switch self {
        case .decimal: 1
        case .float: 2
        case .double: 3
        default: integerRange == nil ? nil : 0
        }
    }

    /// The values of `xs:integer` or a type derived from it. The ends of `Int128` stand for no bound.
    var integerRange: ClosedRange<Int128>? {
        switch self {
        case .integer: Int128.min...Int128.max
        case .long: Int128(Int64.min)...Int128(Int64.max)
        case .int: Int128(Int32.min)...Int128(Int32.max)
        case .short: Int128(Int16.min)...Int128(Int16.max)
        case .byte: Int128(Int8.min)...Int128(Int8.max)
        case .nonNegativeInteger: 0...Int128.max
        case .positiveInteger: 1...Int128.max
        case .nonPositiveInteger: Int128.min...0
        case .negativeInteger: Int128.min...(-1)
        case .unsignedLong: 0...Int128(UInt64.max)
        case .unsignedInt: 0...Int128(UInt32.max)
        case .unsignedShort: 0...Int128(UInt16.max)
        case .unsignedByte: 0...Int128(UInt8.max)
        default: nil
        }
    }

    /// The type that this one restricts (XML Schema part 2, section 3).
    private var base: AtomicType? {
        switch self {
        case .anyAtomicType: nil
        case .integer: .decimal
        case .long, .nonNegativeInteger, .nonPositiveInteger: .integer
        case .int: .long
        case .short: .int
        case .byte: .short
        case .negativeInteger: .nonPositiveInteger
        case .positiveInteger, .unsignedLong: .nonNegativeInteger
        case .unsignedInt: .unsignedLong
        case .unsignedShort: .unsignedInt
        case .unsignedByte: .unsignedShort
        default: .anyAtomicType
        }
    }

    var momentKind: Moment.Kind? { self == .date ? .date : self == .time ? .time : self == .dateTime ? .dateTime : nil }

    func includes(_ other: AtomicType) -> Bool {
        self == other || self == .anyAtomicType || other.base.map(includes) == true
    }
}
