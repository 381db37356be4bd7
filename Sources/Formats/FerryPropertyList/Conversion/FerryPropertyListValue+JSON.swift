import FerryJSON
import FerryPlatform

extension FerryPropertyListValue {
    /// Options for values that exist in JSON or in property lists, but not in both.
    public struct JSONOptions: OptionSet, Sendable {
        /// The options, as bits.
        public let rawValue: Int

        /// Makes options from their bits.
        public init(rawValue: Int) { self.rawValue = rawValue }

        /// Leaves out null members and elements, which are otherwise an error.
        ///
        /// Removing an element shifts the indexes of those after it.
        public static let dropNulls = Self(rawValue: 1 << 0)

        /// Writes and reads `{"$date": …}`, `{"$data": …}` and, for infinity and NaN, `{"$real": …}`, so that a list
        /// survives the trip through JSON. A dictionary that looks like one of these goes inside `{"$dict": …}`.
        public static let tagged = Self(rawValue: 1 << 1)
    }

    private enum Tag: String {
        case date = "$date"
        case data = "$data"
        case real = "$real"
        case dictionary = "$dict"

        init?<Value>(of members: FerryMembers<Value>) {
            guard members.count == 1 else { return nil }
            self.init(rawValue: members[0].key)
        }
    }

    /// Converts JSON. A number with neither a fraction nor an exponent is an integer, and any other a real. A string
    /// stays a string, whatever it looks like.
    ///
    /// - Throws: `unrepresentable`, with the path, for a null or a number that is too large.
    public init(json: FerryJSONValue, options: JSONOptions = []) throws {
        switch json {
        case .null:
            throw FerryPropertyListError(.unrepresentable, Self.noNull)
        case .bool(let flag):
            self = .bool(flag)
        case .string(let text):
            self = .string(text)
        case .number(let number):
            let text = ArraySlice<UInt8>(number.description.utf8)
            let isWhole: Bool = text.allSatisfy { $0.isDigit || $0 == .minus }
            guard let value = isWhole ? ScalarText.integer(text) : number.double.map(Self.real) else {
                throw FerryPropertyListError(
                    .unrepresentable, isWhole ? Self.integerTooWide : "The number is too large for a real")
            }
            self = value
        case .array(let elements):
            self = .array(try elements.enumerated().compactMap { try Self.child($1, at: .index($0), options) })
        case .object(let members):
            guard options.contains(.tagged), let tag = Tag(of: members) else {
                self.init(dictionaryOrUID: try Self.children(members, options))
                return
            }
            self = try within(.key(tag.rawValue)) { try Self.untagged(members[0].value, tag, options) }
        }
    }

    /// Converts to JSON. A date becomes an RFC 3339 string in UTC, data becomes Base64, and a UID `{"CF$UID": 1}`. A
    /// real always has a fraction or an exponent, so that it comes back as a real.
    ///
    /// - Throws: `unrepresentable`, with the path, for a date outside the years 0 to 9999. Also for an infinity or NaN,
    ///   unless the options include `tagged`.
    public func json(options: JSONOptions = []) throws -> FerryJSONValue {
        func tagging(_ value: FerryJSONValue, _ tag: Tag) -> FerryJSONValue {
            options.contains(.tagged) ? [tag.rawValue: value] : value
        }
        switch self {
        case .string(let text): return .string(text)
        case .integer(let number): return .number(FerryJSONNumber(number))
        case .bool(let flag): return .bool(flag)
        case .date(let date): return tagging(.string(try date.timestamp()), .date)
        case .data(let data): return tagging(.string(data.base64EncodedString()), .data)
        case .uid(let uid): return [Self.uidKey: .number(FerryJSONNumber(uid))]
        case .real(let real):
            if let number = FerryJSONNumber(real.propertyListText) { return .number(number) }
            guard options.contains(.tagged) else { throw FerryPropertyListError(.unrepresentable, Self.noInfinity) }
            return tagging(.string(real.propertyListText), .real)
        case .array(let elements):
            return .array(
                try elements.enumerated().map { index, value in
                    try within(.index(index)) { try value.json(options: options) }
                })
        case .dictionary(let members):
            let object: FerryJSONValue = .object(
                FerryMembers(
                    try members.map { key, value in (key, try within(.key(key)) { try value.json(options: options) }) })
            )
            return Tag(of: members) == nil ? object : tagging(object, .dictionary)
        }
    }

    package static let noNull: String = "A property list has no null"
    package static let noInfinity: String = "JSON has no NaN or infinity"

    private static func child(_ json: FerryJSONValue, at step: PathStep, _ options: JSONOptions) throws -> Self? {
        if case .null = json, options.contains(.dropNulls) { return nil }
        return try within(step) { try Self(json: json, options: options) }
    }

    private static func children(_ members: FerryMembers<FerryJSONValue>, _ options: JSONOptions) throws
        -> FerryMembers<Self>
    {
        var converted: FerryMembers<Self> = [:]
        // If a key is repeated, only its last value is used, so the earlier values must not cause an error.
        var seen: Set<ExactString> = []
        for key in members.keys where seen.insert(ExactString(key)).inserted {
            converted[key] = try child(members[key] ?? .null, at: .key(key), options)
        }
        return converted
    }

    private static func untagged(_ json: FerryJSONValue, _ tag: Tag, _ options: JSONOptions) throws -> Self {
        let text: ArraySlice<UInt8>? = json.string.map { ArraySlice($0.utf8) }
        let value: Self? =
            switch tag {
            case .date: text.flatMap(ScalarText.date)
            case .data: text.flatMap(ScalarText.base64)
            case .real: text.flatMap(ScalarText.real)
            case .dictionary: try json.object.map { .dictionary(try children($0, options)) }
            }
        guard let value else {
            throw FerryPropertyListError(.malformed, "The value is not valid for the tag \(tag.rawValue)")
        }
        return value
    }
}
