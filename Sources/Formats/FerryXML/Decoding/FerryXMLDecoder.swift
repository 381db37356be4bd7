import FerryPlatform

/// Decodes `Decodable` values from elements.
///
/// ```swift
/// struct Story: Decodable {
///     let title: String       // <title>, or else the attribute title
///     let pubDate: Date
///     let category: [String]  // every <category>, perhaps none
/// }
/// let story = try FerryXMLDecoder().decode(Story.self, from: item)
/// ```
///
/// A key names child elements as in ``FerryXMLTree/Node/child(named:)``, or an attribute if there is no such child.
/// `@id` is only ever an attribute, `#text` is the element's own text, and `tags/tag` reaches through a wrapper.
/// An array or set reads every matching element.
///
/// An optional is nil if its element is missing, has `xsi:nil="true"`, or is empty with no attributes. An optional
/// property is also nil if its element has only whitespace, with no attributes or child elements, because feeds write
/// `<pubDate> </pubDate>` for a missing date. A `String?` property keeps that whitespace instead, and the rule does not
/// apply to the elements of an array.
///
/// A `String` gets the exact text, and other types ignore surrounding whitespace. A `Bool` is `true`, `false`, `yes`,
/// `no`, `1` or `0`, in either case. `Data` is Base64. Values may nest 512 deep.
public struct FerryXMLDecoder: Sendable {
    /// How text becomes a `Date`.
    public struct DateDecodingStrategy: Sendable {
        let read: @Sendable (String) throws -> Date?

        /// Reads XML Schema's dates (`2026-03-01T08:30:00Z`), RSS's (`Sun, 01 Mar 2026 08:30 GMT`) and the other
        /// spellings that feeds have, such as `2026/3/1 8:30` and `March 1, 2026 8:30 PM`.
        ///
        /// A date without a time zone is in UTC, and an offset overrides a zone name beside it. `CST` and `AST` are the
        /// North American zones, `BST` is the British one, and `ET`, `CT`, `MT` and `PT` follow daylight saving time.
        /// An ambiguous date such as `01/02/2026`, `03-12-11`, or `IST` without an offset is rejected.
        ///
        /// These forms are accepted:
        ///
        /// - XML Schema and ISO 8601: `2024-02-29T14:00:00.5+02:00`, `2024-02-29 14:00+0200`, `20240229T120000Z`,
        ///   `2024-02` and `2024`.
        /// - RFC 822, and its parts in other orders: `Thu, 29 Feb 24 12:00 GMT+0000`, `Thu Feb 29 07:00:00 EST 2024`
        ///   and `February 29th, 2024 at 2:00 p.m.`
        /// - Numeric dates: `2024/2/29 14:00`, `29.2.2024`, `2/29/2024 2:00 PM` and `2024年2月29日 下午2:00`.
        /// - Month names in German, Dutch, French, Spanish, Portuguese, Italian, Hungarian, Greek or Russian:
        ///   `jeu., 29 févr. 2024 14:00 +0200`.
        public static let standard: DateDecodingStrategy = DateDecodingStrategy { Date(xmlText: $0) }

        /// Reads a number of seconds since 1970.
        public static let secondsSince1970: DateDecodingStrategy = DateDecodingStrategy {
            Double(schemaText: $0).flatMap { $0.isFinite ? Date(timeIntervalSince1970: $0) : nil }
        }

        /// Reads dates with a closure, which gives nil for text that is not one.
        public static func custom(_ read: @escaping @Sendable (String) throws -> Date?) -> DateDecodingStrategy {
            DateDecodingStrategy(read: read)
        }
    }

    /// How text becomes a `Date`.
    public var dateDecodingStrategy: DateDecodingStrategy = .standard

    /// Whether a key with no exact match is tried again, ignoring case, `-` and `_`.
    ///
    /// With it, `windSpeed` finds `<wind-speed>`, `<wind_speed>` and `<WindSpeed>`.
    public var matchesKeysLoosely: Bool = false

    /// Values for `init(from:)` to read.
    public var userInfo: [CodingUserInfoKey: any Sendable] = [:]

    /// Makes a decoder with the default settings.
    public init() {}

    /// Decodes a value from `node`. An array takes the node's child elements, whatever their names.
    ///
    /// - Throws: `DecodingError`, with the path to the value that failed.
    public func decode<Value: Decodable>(_ type: Value.Type = Value.self, from node: FerryXMLTree.Node) throws -> Value
    {
        let element: FerryXMLTree.Node = node.kind == .document ? node.child(named: "*") ?? node : node
        return try NodeDecoder(settings: self, content: .node(element)).decode(type)
    }
}

extension FerryXMLTree.Node {
    /// Decodes a value from this node with a ``FerryXMLDecoder``.
    public func decode<Value: Decodable>(
        _ type: Value.Type = Value.self, using decoder: FerryXMLDecoder = FerryXMLDecoder()
    ) throws -> Value {
        try decoder.decode(type, from: self)
    }
}
