/// A scalar, a key or a bracket, and where its text lies.
struct Token {
    enum Kind {
        case null, `true`, `false`
        /// A number with neither a fraction nor an exponent.
        case integer
        case real
        case string
        case escapedString
        case array, object
        /// The end of an array or object.
        case close

        var isContainer: Bool { self == .array || self == .object }
        var isNumber: Bool { self == .integer || self == .real }
        var isString: Bool { self == .string || self == .escapedString }

        var name: String {
            switch self {
            case .null: "null"
            case .true, .false: "a boolean"
            case .integer, .real: "a number"
            case .string, .escapedString: "a string"
            case .array: "an array"
            case .object, .close: "an object"
            }
        }
    }

    let kind: Kind
    let start: Int
    let end: Int
}
