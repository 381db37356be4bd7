import FoundationEssentials

/// The parts of a URL, still percent-encoded, found in one pass. `URL`'s own accessors cost several times as much.
struct URLParts {
    var scheme: String?
    var host: String?
    var port: String?
    var path: String = ""
    var query: String?
    var hasDotSegment: Bool = false

    init(_ url: UnsafeRawBufferPointer) {
        var rest: UnsafeRawBufferPointer = url.head(url.firstIndex(of: UInt8(ascii: "#")) ?? url.count)
        if let mark = rest.firstIndex(of: UInt8(ascii: "?")) {
            query = Self.text(rest.skipping(mark + 1))
            rest = rest.head(mark)
        }
        if let colon = rest.firstIndex(where: { $0 == UInt8(ascii: ":") || $0 == UInt8(ascii: "/") }), colon > 0,
            rest[colon] == UInt8(ascii: ":")
        {
            let name: UnsafeRawBufferPointer = rest.head(colon)
            scheme = name.allSatisfy { $0 == $0.lowercased } ? Self.text(name) : Self.text(name).lowercased()
            rest = rest.skipping(colon + 1)
        }
        if rest.count >= 2, rest[0] == UInt8(ascii: "/"), rest[1] == UInt8(ascii: "/") {
            rest = rest.skipping(2)
            let end: Int = rest.firstIndex(of: UInt8(ascii: "/")) ?? rest.count
            readAuthority(rest.head(end))
            rest = rest.skipping(end)
        }
        path = Self.text(rest)
        hasDotSegment = rest.indices.dropFirst().contains {
            rest[$0] == UInt8(ascii: ".") && rest[$0 - 1] == UInt8(ascii: "/")
        }
    }

    private mutating func readAuthority(_ authority: UnsafeRawBufferPointer) {
        var rest: UnsafeRawBufferPointer = authority.skipping((authority.lastIndex(of: UInt8(ascii: "@")) ?? -1) + 1)
        if let colon = rest.lastIndex(of: UInt8(ascii: ":")), rest.last != UInt8(ascii: "]") {
            port = Self.text(rest.skipping(colon + 1))
            rest = rest.head(colon)
        }
        host = Self.text(rest)
    }

    private static func text(_ bytes: UnsafeRawBufferPointer) -> String { String(decoding: bytes, as: UTF8.self) }
}
