/// The types of XML Schema that queries can use.
enum AtomicType: String, Sendable {
    case anyAtomicType
    case untypedAtomic
    case string
    case anyURI
    case boolean
    case integer
    case decimal
    case float
    case double
    case date
    case time
    case dateTime

    /// The other built-in atomic types, which are refused and not called unknown.
    static let unsupportedNames: Set<Substring> = Set(
        """
        duration yearMonthDuration dayTimeDuration gYear gYearMonth gMonth gMonthDay gDay hexBinary base64Binary QName \
        NOTATION long int short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger \
        unsignedLong unsignedInt unsignedShort unsignedByte normalizedString token language NMTOKEN Name NCName ID \
        IDREF ENTITY
        """.split(separator: " "))

    var name: String { "xs:\(rawValue)" }

    /// Arithmetic is done in the operand type of higher rank.
    var numericRank: Int? {
        switch self {
        case .integer: 0
        case .decimal: 1
        case .float: 2
        case .double: 3
        default: nil
        }
    }

    var momentKind: Moment.Kind? { self == .date ? .date : self == .time ? .time : self == .dateTime ? .dateTime : nil }

    func includes(_ other: AtomicType) -> Bool {
        self == other || self == .anyAtomicType || self == .decimal && other == .integer
    }
}

extension Item {
    /// Casts an atomic value.
    func cast(to target: AtomicType) throws -> Item {
        if type == target || target == .anyAtomicType { return self }
        if target == .string { return .string(text()) }
        if target == .untypedAtomic { return .untyped(text()) }
        switch self {
        case .string(let text), .untyped(let text):
            guard let item = try Item(text.trimmingXMLSpace, as: target) else {
                throw FerryXMLQueryError("FORG0001", "\"\(text.excerpt())\" is not a valid \(target.name)")
            }
            return item
        case .boolean(let value) where target.numericRank != nil:
            return try Item.integer(value ? 1 : 0).cast(to: target)
        case .moment(let moment):
            if let result = target.momentKind.flatMap(moment.cast) { return .moment(result) }
        default:
            if let number = asDouble, let result = try cast(number: number, to: target) { return result }
        }
        throw FerryXMLQueryError.type("An \(typeName) cannot be cast to \(target.name)")
    }

    private init?(_ text: String, as type: AtomicType) throws {
        var item: Item?
        switch type {
        case .anyURI: item = .uri(text.collapsingXMLSpace)
        case .boolean: item = Bool(schemaText: text).map(Item.boolean)
        case .double: item = Double(schemaText: text).map(Item.double)
        case .float: item = Float(schemaText: text).map(Item.float)
        case .integer:
            guard let parts = NumberText(text), !parts.hasPoint, !parts.hasExponent else { return nil }
            item = try Item(integer: Int(text))
        case .decimal:
            guard let parts = NumberText(text), !parts.hasExponent else { return nil }
            item = .decimal(try FixedDecimal(parts))
        default:
            item = type.momentKind.flatMap { Moment(text, as: $0) }.map(Item.moment)
            let year: Substring.UTF8View = text.utf8.prefix(5)
            if type != .time, year.count == 5, year.dropFirst().allSatisfy(\.isDigit) {
                throw FerryXMLQueryError.unsupported("A year outside 1 to 9999", standardCode: "FODT0001")
            }
        }
        guard let item else { return nil }
        self = item
    }

    /// Nil stands for a result that did not fit.
    init(integer: Int?) throws {
        guard let integer else {
            throw FerryXMLQueryError.unsupported("An integer beyond 64 bits", standardCode: "FOAR0002")
        }
        self = .integer(integer)
    }

    private func cast(number: Double, to target: AtomicType) throws -> Item? {
        switch (self, target) {
        case (_, .boolean): return .boolean(truth == true)
        case (_, .double): return .double(number)
        case (_, .float): return .float(Float(number))
        case (.integer(let value), .decimal): return .decimal(FixedDecimal(value))
        case (.decimal(let value), .integer): return try Item(integer: value.integer)
        case (_, .integer), (_, .decimal):
            guard let parts = NumberText(text()) else {
                throw FerryXMLQueryError("FOCA0002", "\(text()) cannot be cast to \(target.name)")
            }
            return target == .integer
                ? try Item(integer: Int(exactly: number.rounded(.towardZero)))
                : .decimal(try FixedDecimal(parts, isApproximate: true))
        default: return nil
        }
    }
}
