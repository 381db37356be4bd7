import Ferry
import FoundationEssentials

/// Reports every request and response, for `-v`.
struct HopReporter: FerryMiddleware {
    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        report(">", "\(request.method) \(Self.hidingSecrets(in: request.url))", request.headers)
        let response: FerryResponse<FerryBody> = try await next.send(request)
        if let timeline = response.exchange?.timeline, let connection = timeline.connection {
            let verb: String = timeline.isConnectionReused ? "Reused the connection" : "Connected"
            Console.shared.note(
                "* \(verb) to \(connection.remoteAddress)\(connection.tlsVersion.map { " with \($0)" } ?? "")")
        }
        report("<", response.statusLine, response.headers)
        return response
    }

    private func report(_ mark: String, _ firstLine: String, _ headers: FerryHeaders) {
        Console.shared.note("\(mark) \(firstLine)")
        for field in headers { Console.shared.note("\(mark) \(field.name): \(Self.shownValue(of: field))") }
        Console.shared.note(mark)
    }

    private static func shownValue(of field: FerryHeaders.Field) -> String {
        if field.name.namesSecret { return "<hidden>" }
        switch field.name.lowercased() {
        case "location", "content-location", "referer": return shownURL(field.value[...])
        case "link":
            let parts: [Substring] = field.value.split(separator: "<", omittingEmptySubsequences: false)
            let links: [String] = parts.dropFirst().map { link in
                let url: Substring = link.prefix { $0 != ">" }
                return "<\(shownURL(url))\(link[url.endIndex...])"
            }
            return String(parts.first ?? "") + links.joined()
        default: return field.value
        }
    }

    private static func shownURL(_ text: Substring) -> String {
        URL(lenient: text.utf8).map(hidingSecrets) ?? "<hidden>"
    }

    /// Keeps the names in the query, which help in following a chain of redirects.
    private static func hidingSecrets(in url: URL) -> String {
        let names: [String] = (url.query(percentEncoded: true) ?? "").split(separator: "&").map { item in
            (item.firstIndex(of: "=").map { String(item[...$0]) } ?? "") + "<hidden>"
        }
        return (url.withoutSecrets?.absoluteString ?? "") + (names.isEmpty ? "" : "?" + names.joined(separator: "&"))
    }
}

extension FerryResponse {
    var statusLine: String { status.line(in: version) }
}

extension FerryStatus {
    /// Such as "HTTP/1.1 200 OK". HTTP/2 has no reason phrase.
    func line(in version: FerryHTTPVersion?) -> String {
        version == .http2 || version == .http3 ? "\(version ?? .http2) \(code) " : "\(version ?? .http11) \(self)"
    }
}
