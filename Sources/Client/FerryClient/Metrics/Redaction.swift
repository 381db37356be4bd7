import FerryCore
import FerryPlatform

/// Hides the secrets in the parts of a request, which it knows by their names.
enum Redaction {
    static let mask: String = "<hidden>"

    /// Without the fragment, and with the user, the password and secret parameters hidden.
    static func url(_ text: String) -> String {
        var rest: ArraySlice<UInt8> = Array(text.utf8).prefix { $0 != UInt8(ascii: "#") }
        var start: ArraySlice<UInt8> = rest.take { $0 != UInt8(ascii: "?") }
        if start.starts(with: "data:".utf8, by: { $0.lowercased == $1 }) { return "data:\(mask)" }
        if let slashes = start.firstRange(of: "//".utf8),
            let sign = start[slashes.upperBound...].prefix(while: { $0 != UInt8(ascii: "/") })
                .lastIndex(of: UInt8(ascii: "@"))
        {
            start.replaceSubrange(slashes.upperBound..<sign, with: mask.utf8)
        }
        return String(decoding: start + rest.prefix(1) + form(rest.dropFirst()), as: UTF8.self)
    }

    /// A query, or a body of that form. A value that is itself a URL with a query or a user is hidden too.
    static func form(_ bytes: ArraySlice<UInt8>) -> [UInt8] {
        let pairs: [ArraySlice<UInt8>] = bytes.split(separator: UInt8(ascii: "&"), omittingEmptySubsequences: false)
        let shown: [ArraySlice<UInt8>] = pairs.map { pair in
            guard let sign = pair.firstIndex(of: UInt8(ascii: "=")) else { return pair }
            let name = String(decoding: PercentEncoding.decode(pair[..<sign]), as: UTF8.self)
            let isHidden: Bool = name.namesSecret || mayNestSecret(PercentEncoding.decode(pair[(sign + 1)...]))
            return isHidden ? pair[...sign] + mask.utf8 : pair
        }
        return Array(shown.joined(separator: "&".utf8))
    }

    /// JSON, with the value of each secret member hidden at any depth. Nil if it is not JSON.
    static func json(_ bytes: [UInt8]) -> [UInt8]? {
        guard !bytes.contains(0), JSONFailure.isWellFormed(Data(bytes)) else { return nil }
        var rest: ArraySlice<UInt8> = bytes[...]
        var shown: [UInt8] = []
        while true {
            shown += rest.take { $0 != UInt8(ascii: "\"") }
            guard !rest.isEmpty else { return shown }
            let literal: ArraySlice<UInt8> = takeString(from: &rest)
            guard let text = try? JSONDecoder().decode(String.self, from: Data(literal)) else { return nil }
            let isName: Bool = rest.first { $0 > 0x20 } == UInt8(ascii: ":")
            shown += isName || !mayNestSecret(Array(text.utf8)) ? literal : ArraySlice("\"\(mask)\"".utf8)
            guard isName, text.namesSecret else { continue }
            skipValue(in: &rest)
            shown += ":\"\(mask)\"".utf8
        }
    }

    /// Whether a value looks like a URL with a query or a user, a list of pairs, or JSON.
    private static func mayNestSecret(_ value: [UInt8]) -> Bool {
        let has: (Unicode.Scalar) -> Bool = { value.contains(UInt8(ascii: $0)) }
        return (has("=") && (has("?") || has(";") || has("&") || has("#"))) || (has("{") && has("\""))
            || (has("@") && value.firstRange(of: "://".utf8) != nil)
    }

    private static func takeString(from rest: inout ArraySlice<UInt8>) -> ArraySlice<UInt8> {
        let whole: ArraySlice<UInt8> = rest
        rest = rest.dropFirst()
        while let byte = rest.popFirst(), byte != UInt8(ascii: "\"") {
            if byte == UInt8(ascii: "\\") { rest = rest.dropFirst() }
        }
        return whole.dropLast(rest.count)
    }

    /// Skips to the comma or bracket that ends a member.
    private static func skipValue(in rest: inout ArraySlice<UInt8>) {
        var depth: Int = 0
        while let byte = rest.first, depth > 0 || !",}]".utf8.contains(byte) {
            depth += "{[".utf8.contains(byte) ? 1 : "}]".utf8.contains(byte) ? -1 : 0
            if byte == UInt8(ascii: "\"") { _ = takeString(from: &rest) } else { rest = rest.dropFirst() }
        }
    }
}
