import FerryPlatform

extension FerryJSONDecoder {
    /// How keys in the JSON become coding keys.
    public struct KeyDecodingStrategy: Sendable {
        enum Rule {
            case unchanged
            case fromSnakeCase
            case custom(@Sendable (String) -> String)

            var isUnchanged: Bool { if case .unchanged = self { true } else { false } }

            func apply(to key: String) -> String {
                switch self {
                case .unchanged: key
                case .fromSnakeCase: SnakeCase.camelCase(key)
                case .custom(let convert): convert(key)
                }
            }
        }

        let rule: Rule

        /// Keys are used as they are.
        public static let useDefaultKeys = Self(rule: .unchanged)

        /// `first_name` is read as `firstName`, and `image_url` as `imageUrl`. Only ASCII letters change case.
        public static let convertFromSnakeCase = Self(rule: .fromSnakeCase)

        /// `convert` turns each key in the JSON into the name of a coding key. It gets the key without its path.
        public static func custom(_ convert: @escaping @Sendable (String) -> String) -> Self {
            Self(rule: .custom(convert))
        }
    }

    /// How a `Date` is read.
    public struct DateDecodingStrategy: Sendable {
        let decode: @Sendable (TapeDecoder) throws -> Date

        /// A number of seconds since 2001, as `Date` encodes itself.
        public static let deferredToDate: Self = Self {
            Date(timeIntervalSinceReferenceDate: try $0.decode(Double.self))
        }

        /// A number of seconds since 1970.
        public static let secondsSince1970: Self = Self { Date(timeIntervalSince1970: try $0.decode(Double.self)) }

        /// A number of milliseconds since 1970.
        public static let millisecondsSince1970: Self = Self {
            Date(timeIntervalSince1970: try $0.decode(Double.self) / 1000)
        }

        /// An RFC 3339 string such as `2026-03-01T12:00:00Z`, with any offset and with or without a fraction.
        ///
        /// A time without a zone is rejected.
        public static let iso8601: Self = parsing("a date and time with its zone, such as 2026-03-01T12:00:00Z") {
            Timestamp.date(from: $0.utf8)
        }

        /// A string that one of Foundation's parse strategies reads, such as `Date.ISO8601FormatStyle().year().month().day()`.
        public static func formatted<Strategy: ParseStrategy & Sendable>(_ strategy: Strategy) -> Self
        where Strategy.ParseInput == String, Strategy.ParseOutput == Date {
            parsing("a date in the given format") { try? strategy.parse($0) }
        }

        /// `decode` reads each date.
        public static func custom(_ decode: @escaping @Sendable (any Decoder) throws -> Date) -> Self {
            Self { try decode($0) }
        }

        private static func parsing(_ expected: String, _ parse: @escaping @Sendable (String) -> Date?) -> Self {
            Self { try $0.tape.parseString(at: $0.index, as: expected, parse) }
        }
    }
}
