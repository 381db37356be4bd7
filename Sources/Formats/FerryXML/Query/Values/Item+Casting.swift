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
        case _ where type.integerRange != nil:
            guard let parts = NumberText(text), !parts.hasPoint, !parts.hasExponent else { return nil }
            item = try Item(integer: Int128(text) ?? (parts.isNegative ? .min : .max), as: type)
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
        guard let integer else { throw Self.integerOverflow }
        self = .integer(integer)
    }

    private init(integer: Int128, as type: AtomicType) throws {
        guard type.integerRange?.contains(integer) == true else {
            throw FerryXMLQueryError("FORG0001", "The number is outside the range of \(type.name)")
        }
        guard let value = Int(exactly: integer) else { throw Self.integerOverflow }
        self = .integer(value, type)
    }

    private static var integerOverflow: FerryXMLQueryError {
        .unsupported("An integer outside the signed 64-bit range", standardCode: "FOAR0002")
    }

    private func cast(number: Double, to target: AtomicType) throws -> Item? {
        switch (self, target) {
        case (_, .boolean): return .boolean(truth == true)
        case (_, .double): return .double(number)
        case (_, .float): return .float(Float(number))
        case (.integer(let value, _), .decimal): return .decimal(FixedDecimal(value))
        case (.integer(let value, _), _) where target.integerRange != nil:
            return try Item(integer: Int128(value), as: target)
        case (.decimal(let value), _) where target.integerRange != nil:
            return try Item(integer: value.wholePart, as: target)
        case _ where target.numericRank != nil:
            guard let parts = NumberText(text()) else {
                throw FerryXMLQueryError("FOCA0002", "\(text()) cannot be cast to \(target.name)")
            }
            if target == .decimal { return .decimal(try FixedDecimal(parts, isApproximate: true)) }
            return try Item(
                integer: Int128(exactly: number.rounded(.towardZero)) ?? (number < 0 ? .min : .max), as: target)
        default: return nil
        }
    }
}
