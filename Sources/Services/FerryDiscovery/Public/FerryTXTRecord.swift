import FerryCore
import FoundationEssentials

/// A service's attributes (RFC 6763 6). Keys keep their order and case, and lookups are case-insensitive.
public struct FerryTXTRecord: Hashable, Sendable {
    /// A key and its value.
    public struct Attribute: Hashable, Sendable {
        /// Printable ASCII, without `=`.
        public let key: String

        /// Any bytes. Nil for a key without `=`, which differs from an empty value.
        public let value: Data?

        /// Joins a key and a value.
        public init(key: String, value: Data?) {
            self.key = key
            self.value = value
        }

        init(bytes: some Collection<UInt8>) {
            let key: [UInt8] = bytes.prefix { $0 != UInt8(ascii: "=") }.map { $0 }
            self.key = String(decoding: key, as: UTF8.self)
            value = key.count == bytes.count ? nil : Data(bytes.dropFirst(key.count + 1))
        }

        var bytes: [UInt8] { Array(key.utf8) + (value.map { [UInt8(ascii: "=")] + $0 } ?? []) }
    }

    /// Leaves room in the largest packet for the names and the SRV record.
    private static let sizeLimit: Int = 8192

    /// In order, each key once.
    public private(set) var attributes: [Attribute] = []

    /// Makes a record with no attributes.
    public init() {}

    /// Parses strings such as "path=/" and "secure". Throws `invalidService` for an invalid attribute.
    public init(_ strings: [String]) throws(FerryError) {
        try self.init(attributes: strings.map { Attribute(bytes: $0.utf8) })
    }

    /// Makes a record whose values may be binary. Throws `invalidService` for an invalid attribute.
    public init(attributes: [Attribute]) throws(FerryError) {
        var keys: Set<String> = []
        for attribute in attributes {
            let key: String = attribute.key
            guard !key.isEmpty, key.utf8.allSatisfy({ (0x20...0x7E).contains($0) && $0 != UInt8(ascii: "=") }) else {
                throw .invalid("TXT key", key, "it must be one or more printable ASCII characters other than =")
            }
            guard keys.insert(key.lowercased()).inserted else { throw .invalid("TXT key", key, "it must appear once") }
            guard attribute.bytes.count <= 255 else {
                throw .invalid("TXT key", key, "with its value it must have at most 255 bytes")
            }
        }
        self.attributes = attributes
        guard wire.count <= Self.sizeLimit else {
            throw FerryError(
                .invalidService, "A TXT record must have at most \(Self.sizeLimit) bytes, not \(wire.count)")
        }
    }

    /// Keeps the first of each key, and leaves out strings that have no key or run past the end.
    init(wire: [UInt8]) {
        var rest: ArraySlice<UInt8> = wire[...]
        var keys: Set<String> = [""]
        while let length = rest.popFirst().map(Int.init), length <= rest.count {
            let attribute = Attribute(bytes: rest.prefix(length))
            if keys.insert(attribute.key.lowercased()).inserted { attributes.append(attribute) }
            rest = rest.dropFirst(length)
        }
    }

    /// A key's value as UTF-8. Nil if the key is absent or has no value.
    public subscript(key: String) -> String? { attribute(key)?.value.map { String(decoding: $0, as: UTF8.self) } }

    /// The attribute with that key.
    public func attribute(_ key: String) -> Attribute? { attributes.first { $0.key.lowercased() == key.lowercased() } }

    /// The wire form, which is never empty. A key that was repaired from invalid UTF-8 has grown, and may be truncated.
    var wire: [UInt8] {
        attributes.isEmpty ? [0] : attributes.map { $0.bytes.prefix(255) }.flatMap { [UInt8($0.count)] + $0 }
    }
}
