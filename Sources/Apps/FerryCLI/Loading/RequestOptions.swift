import Ferry
import FoundationEssentials

extension Flag {
    static let request = Flag("request", "X", value: .text("METHOD"), help: "Use this method")
    static let header = Flag(
        "header", "H", value: .text("LINE"),
        help: "Send 'Name: value'. 'Name:' removes a header, 'Name;' sends it empty, and @FILE reads one per line")
    static let userAgent = Flag("user-agent", "A", value: .text("NAME"), help: "Send this User-Agent")
    static let referer = Flag(
        "referer", "e", value: .text("URL"), help: "Send this Referer. With ';auto' at its end, redirects update it")
    static let compressed = Flag(
        "compressed", isOnByDefault: true,
        help: "Ask for gzip, deflate, brotli or zstd, and decode it. A saved .gz file is decoded only if this is given")
    static let globOff = Flag(
        "globoff", "g", help: "No effect: {} and [] in a URL are never patterns")
    static let urlQuery = Flag(
        "url-query", value: .bytes("DATA"),
        help: "Add to the URL's query, encoded like --data-urlencode. A leading + skips the encoding")
    static let pathAsIs = Flag("path-as-is", help: "Send . and .. in a URL's path as they are")
}

/// The method and the header fields.
struct RequestOptions: LoadOptions {
    static let flags = FlagGroup(
        "Request", [.request, .header, .userAgent, .referer, .compressed, .urlQuery, .pathAsIs, .globOff])

    private static let advice: String = "Write it as 'Name: value'"

    private let method: FerryMethod?
    /// Nil without a flag: the body is then decoded, unless it is a compressed file that is being saved.
    private let decompresses: Bool?
    private let query: Data
    private let keepsDotSegments: Bool
    private var headers = FerryHeaders()
    private var removedNames: [String] = []

    init(_ arguments: Arguments) async throws {
        method = arguments.value(.request).map(FerryMethod.init(rawValue:))
        decompresses = arguments.uses(of: .compressed).last.map { !$0.isNegated }
        query = try await PostData(arguments.uses(of: .urlQuery)).bytes()
        keepsDotSegments = arguments[.pathAsIs]
        for value in arguments.values(.header) {
            guard value.hasPrefix("@") else {
                try add(value, place: "A value of --header")
                continue
            }
            let source = Source(path: String(value.dropFirst()))
            let text: String = try await source.text(upTo: 4 << 20)
            let lines: [Substring] = text.split(omittingEmptySubsequences: false) { ["\n", "\r", "\r\n"].contains($0) }
            for (index, line) in lines.enumerated() where !line.allSatisfy(\.isWhitespace) {
                try add(String(line.drop(while: \.isWhitespace)), place: "Line \(index + 1) of \(source.name.quoted)")
            }
        }
        if let agent = arguments.value(.userAgent), !mentions("User-Agent") {
            try add("User-Agent: \(agent)", place: "-A")
        }
        if let referer = arguments.referer.url, !mentions("Referer") { try headers.append("Referer", referer) }
        removedNames.removeAll(where: headers.contains)
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        configuration.decompressesResponses = decompresses ?? true
        if !removedNames.isEmpty { configuration.hopMiddleware.append(HeaderRemover(names: removedNames)) }
    }

    func prepare(_ request: inout FerryRequest) throws {
        request.url = try request.url.appending(typedQuery: query)
        if keepsDotSegments { request.target = try RequestTarget(url: request.url, keepsDotSegments: true) }
        if let method { request.method = method }
        request.decompressesResponse = decompresses
        var merged: FerryHeaders = headers
        merged.addMissing(from: request.headers)
        request.headers = merged
    }

    private func mentions(_ name: String) -> Bool {
        headers.contains(name) || removedNames.contains(name.lowercased())
    }

    private mutating func add(_ line: String, place: String) throws {
        let scalars: String.UnicodeScalarView = line.unicodeScalars
        if let colon = scalars.firstIndex(of: ":") {
            let (name, value): (String, String) = (String(scalars[..<colon]), String(scalars[colon...].dropFirst()))
            if value.utf8.allSatisfy(\.isSpaceOrTab) { return removedNames.append(name.lowercased()) }
            do {
                try headers.append(name, value)
            } catch {
                throw Failure.usage("\(place) is not a header: \(error)", advice: Self.advice)
            }
        } else if scalars.last == ";" {
            try headers.append(String(scalars.dropLast()), "")
        } else if !line.isEmpty {
            // The error does not quote the line, which may be a bare token.
            throw Failure.usage("\(place) has no colon", advice: Self.advice)
        }
    }
}

extension Arguments {
    /// What `--referer` asks for.
    var referer: (url: String?, followsRedirects: Bool) {
        let text: String = value(.referer) ?? ""
        let url: String = text.hasSuffix(";auto") ? String(text.dropLast(5)) : text
        return (url.isEmpty ? nil : url, url != text)
    }
}

/// Takes out fields that the session would add by itself.
private struct HeaderRemover: FerryMiddleware {
    let names: [String]

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = request
        for name in names { request.headers[name] = nil }
        if names.contains("content-type") { request.body?.mediaType = nil }
        return try await next.send(request)
    }
}
