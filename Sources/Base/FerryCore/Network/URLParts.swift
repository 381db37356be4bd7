/// The parts of a URL, still percent-encoded, as slices of its bytes. `URL`'s own accessors cost several times as much.
struct URLParts {
    private(set) var scheme: String?
    private(set) var host: UnsafeRawBufferPointer?
    private(set) var port: UnsafeRawBufferPointer?
    private(set) var hasUserInfo: Bool = false
    let path: UnsafeRawBufferPointer
    let pathAndQuery: UnsafeRawBufferPointer

    init(_ url: UnsafeRawBufferPointer) {
        let whole: UnsafeRawBufferPointer = url.head(url.find(UInt8(ascii: "#")) ?? url.count)
        let queryStart: Int = whole.find(UInt8(ascii: "?")) ?? whole.count
        var rest: UnsafeRawBufferPointer = whole.head(queryStart)
        if let colon = rest.find(UInt8(ascii: ":")), colon > 0, rest.head(colon).find(UInt8(ascii: "/")) == nil {
            let name: UnsafeRawBufferPointer = rest.head(colon)
            scheme =
                name.equalsIgnoringCase("https")
                ? "https" : name.equalsIgnoringCase("http") ? "http" : Self.text(name).lowercased()
            rest = rest.skipping(colon + 1)
        }
        if rest.count >= 2, rest[0] == UInt8(ascii: "/"), rest[1] == UInt8(ascii: "/") {
            rest = rest.skipping(2)
            let end: Int = rest.find(UInt8(ascii: "/")) ?? rest.count
            (host, port) = Self.split(authority: rest.head(end))
            hasUserInfo = host?.baseAddress != rest.baseAddress
            rest = rest.skipping(end)
        }
        path = rest
        pathAndQuery = whole.skipping(queryStart - rest.count)
    }

    /// Whether a segment of the path starts with a dot.
    var mayHaveDotSegment: Bool {
        var rest: UnsafeRawBufferPointer = path
        while let dot = rest.find(UInt8(ascii: ".")) {
            if dot > 0, rest[dot - 1] == UInt8(ascii: "/") { return true }
            rest = rest.skipping(dot + 1)
        }
        return false
    }

    static func text(_ bytes: UnsafeRawBufferPointer) -> String { String(decoding: bytes, as: UTF8.self) }

    private static func split(authority: UnsafeRawBufferPointer) -> (UnsafeRawBufferPointer, UnsafeRawBufferPointer?) {
        var rest: UnsafeRawBufferPointer = authority
        while let mark = rest.find(UInt8(ascii: "@")) { rest = rest.skipping(mark + 1) }
        guard let colon = rest.lastIndex(of: UInt8(ascii: ":")), rest.last != UInt8(ascii: "]") else {
            return (rest, nil)
        }
        return (rest.head(colon), rest.skipping(colon + 1))
    }
}
