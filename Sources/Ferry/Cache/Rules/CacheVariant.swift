import FerryCore

/// Which requests for a URL a stored response may answer: those with the same credentials as its own, and the same
/// values in the fields that it varies by (RFC 9111 4.1). It holds a digest of them, so that no secret is stored.
struct CacheVariant: Hashable, Sendable {
    private static let maximumFields: Int = 64

    /// Lower case, sorted.
    let fields: [String]
    /// Empty where there is nothing to tell requests apart by.
    let digest: [UInt8]

    /// Whether `request` is one of those.
    func matches(_ request: FerryHeaders) -> Bool { Self.digest(of: fields, in: request) == digest }

    static func hasSameCredentials(_ one: FerryHeaders, _ other: FerryHeaders) -> Bool {
        credentials(in: one) == credentials(in: other) && one["cookie"] == other["cookie"]
    }

    private static func digest(of fields: [String], in request: FerryHeaders) -> [UInt8]? {
        var material: [UInt8] = credentials(in: request)
        for name in fields {
            material += "\n\(name)".utf8
            if request.contains(name) { material += [UInt8(ascii: ":")] + normalValue(of: name, in: request) }
        }
        return material.isEmpty ? [] : sha256(material)
    }

    /// The fields that say who is asking, or whom. Cookies are not among them: they count as a field to vary by.
    private static func credentials(in request: FerryHeaders) -> [UInt8] {
        var lines: [[UInt8]] = []
        request.forEachField { name, value in
            switch CaselessName(name) {
            case "accept", "accept-encoding", "user-agent", "cookie", "proxy-authorization": return
            case "authorization", "host": break
            default: guard String(fieldBytes: name).namesSecret else { return }
            }
            lines.append(name.map(\.lowercased) + [UInt8(ascii: ":")] + value + [UInt8(ascii: "\r")])
        }
        return Array(lines.joined())
    }

    /// The value without the differences that mean nothing.
    private static func normalValue(of name: String, in request: FerryHeaders) -> [UInt8] {
        var items: [[UInt8]] = []
        request.forEachValue(of: name) { value in
            if name == "cookie" {
                items.append(Array(value))
            } else {
                value.forEachListItem { items.append(Array($0)) }
            }
        }
        if name == "accept-encoding" || name == "accept-language" {
            items = items.map { $0.filter { !$0.isSpaceOrTab }.map(\.lowercased) }
        }
        // Servers take the order of languages as a preference, so only codings are sorted.
        if name == "accept-encoding" { items.sort { $0.lexicographicallyPrecedes($1) } }
        return Array(items.joined(separator: [UInt8(ascii: ",")]))
    }
}

extension CacheVariant {
    /// Nil if no other request can match.
    init?(of response: FerryHeaders, answering request: FerryHeaders) {
        var names: Set<String> = Set(response.tokens(in: "vary"))
        guard !names.contains("*"), names.count <= Self.maximumFields else { return nil }
        // Servers often leave these two out of `Vary`, at the cost of an unreadable body or another user's page.
        if response.contains("content-encoding") { names.insert("accept-encoding") }
        if request.contains("cookie"), !CacheControl(response).isPublic { names.insert("cookie") }
        let fields: [String] = names.sorted()
        guard let digest = Self.digest(of: fields, in: request) else { return nil }
        self.init(fields: fields, digest: digest)
    }
}
