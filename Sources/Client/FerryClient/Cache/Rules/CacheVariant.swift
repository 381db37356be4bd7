import FerryCore
import FerryCrypto

/// Which requests for a URL a stored response may answer: those with the same key fields as its own, and the same
/// values in the fields that it varies by (RFC 9111 4.1). It holds a digest of them, so that no secret is stored.
struct CacheVariant: Hashable, Sendable {
    private static let maximumFields: Int = 64

    /// Lower case, sorted.
    let fields: [String]
    /// Empty where there is nothing to tell requests apart by.
    let digest: [UInt8]

    /// Whether `request` is one of those.
    func matches(_ request: FerryHeaders, behavior: FerryCache.Behavior) -> Bool {
        Self.digest(of: fields, in: request, behavior: behavior) == digest
    }

    static func hasSameKey(_ one: FerryHeaders, _ other: FerryHeaders, behavior: FerryCache.Behavior) -> Bool {
        keyFields(in: one, behavior: behavior) == keyFields(in: other, behavior: behavior)
            && one["cookie"] == other["cookie"]
    }

    private static func digest(of fields: [String], in request: FerryHeaders, behavior: FerryCache.Behavior) -> [UInt8]?
    {
        var material: [UInt8] = keyFields(in: request, behavior: behavior)
        for name in fields {
            material += "\n\(name)".utf8
            if request.contains(name) { material += [UInt8(ascii: ":")] + normalValue(of: name, in: request) }
        }
        return material.isEmpty ? [] : Hash.sha256.digest(of: material)
    }

    /// The headers that may identify the client or the server: all except those known not to. Cookies are handled as a
    /// `Vary` header.
    private static func keyFields(in request: FerryHeaders, behavior: FerryCache.Behavior) -> [UInt8] {
        var lines: [[UInt8]] = []
        request.forEachField { name, value in
            switch CaselessName(name) {
            case "accept", "accept-charset", "accept-encoding", "accept-language", "te", "user-agent": return
            case "cache-control", "connection", "cookie", "pragma", "priority", "proxy-authorization": return
            case "if-match", "if-modified-since", "if-none-match", "if-range", "if-unmodified-since", "range": return
            case "b3", "baggage", "sentry-trace", "traceparent", "tracestate", "uber-trace-id", "x-amzn-trace-id",
                "x-b3-flags", "x-b3-parentspanid", "x-b3-sampled", "x-b3-spanid", "x-b3-traceid",
                "x-cloud-trace-context",
                "x-correlation-id", "x-request-id":
                return
            case "host": break
            default: guard behavior == .strict else { return }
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
    init?(of response: FerryHeaders, answering request: FerryHeaders, behavior: FerryCache.Behavior) {
        var names = Set<String>(response.tokens(in: "vary"))
        guard !names.contains("*"), names.count <= Self.maximumFields else { return nil }
        // Servers often leave these two out of `Vary`, at the cost of an unreadable body or another user's page.
        if response.contains("content-encoding") { names.insert("accept-encoding") }
        if behavior == .strict, !CacheControl(response).isPublic { names.insert("cookie") }
        let fields: [String] = names.sorted()
        guard let digest = Self.digest(of: fields, in: request, behavior: behavior) else { return nil }
        self.init(fields: fields, digest: digest)
    }
}
