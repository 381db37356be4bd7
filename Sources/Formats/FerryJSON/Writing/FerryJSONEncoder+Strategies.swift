import FerryPlatform

extension FerryJSONEncoder {
    /// How the text is laid out.
    public struct OutputFormatting: OptionSet, Sendable {
        /// The options, as bits.
        public let rawValue: Int

        /// Makes options from their bits.
        public init(rawValue: Int) { self.rawValue = rawValue }

        /// One item per line, indented by two spaces.
        public static let prettyPrinted = Self(rawValue: 1 << 0)

        /// Every object's keys in the order of their UTF-8 bytes.
        public static let sortedKeys = Self(rawValue: 1 << 1)
    }

    /// How coding keys become keys in the JSON.
    public struct KeyEncodingStrategy: Sendable {
        let convert: (@Sendable (String) -> String)?

        /// Keys are used as they are.
        public static let useDefaultKeys = Self(convert: nil)

        /// `firstName` is written as `first_name`, and `imageURL` as `image_url`.
        public static let convertToSnakeCase: Self = custom(SnakeCase.snakeCase)

        /// `convert` turns the name of each coding key into a key in the JSON.
        public static func custom(_ convert: @escaping @Sendable (String) -> String) -> Self { Self(convert: convert) }
    }

    /// How a `Date` is written.
    public struct DateEncodingStrategy: Sendable {
        let encode: @Sendable (Date, any Encoder) throws -> Void

        /// A number of seconds since 2001, as `Date` encodes itself.
        public static let deferredToDate: Self = custom { try $0.encode(to: $1) }

        /// A number of seconds since 1970.
        public static let secondsSince1970: Self = custom { try $0.timeIntervalSince1970.encode(to: $1) }

        /// A number of milliseconds since 1970.
        public static let millisecondsSince1970: Self = custom { try ($0.timeIntervalSince1970 * 1000).encode(to: $1) }

        /// An RFC 3339 string in UTC such as `2026-03-01T12:00:00Z`, with any fraction of a second to the microsecond.
        public static let iso8601: Self = custom { date, encoder in
            guard let text = Timestamp.text(for: date) else {
                throw EncodingError.invalidValue(
                    date, .init(codingPath: encoder.codingPath, debugDescription: Timestamp.outOfRange))
            }
            try text.encode(to: encoder)
        }

        /// A string that one of Foundation's format styles writes.
        public static func formatted<Style: FormatStyle & Sendable>(_ style: Style) -> Self
        where Style.FormatInput == Date, Style.FormatOutput == String {
            custom { try style.format($0).encode(to: $1) }
        }

        /// `encode` writes each date.
        public static func custom(_ encode: @escaping @Sendable (Date, any Encoder) throws -> Void) -> Self {
            Self(encode: encode)
        }
    }
}
