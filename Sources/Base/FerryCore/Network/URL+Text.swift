import FerryPlatform

extension URL {
    /// The URL without its user, password, query and fragment. Of a `data:` URL and its like, only the scheme.
    package var withoutSecrets: URL? {
        absoluteString.withBytes { bytes in
            let parts = URLParts(bytes)
            let (scheme, path): (String, String) = (parts.scheme.map { "\($0):" } ?? "", URLParts.text(parts.path))
            guard let host = parts.host.map(URLParts.text) else {
                return URL(string: parts.scheme == nil || path.hasPrefix("/") ? scheme + path : scheme)
            }
            return URL(string: "\(scheme)//\(host)\(parts.port.map { ":\(URLParts.text($0))" } ?? "")\(path)")
        }
    }

    /// Reads a URL as people type it and servers send it, with raw spaces or UTF-8 beside existing escapes.
    ///
    /// `URL(string:)` alone would escape those escapes a second time. The result keeps its ``spelling``.
    package init?(lenient reference: some Collection<UInt8>, relativeTo base: URL? = nil) {
        var text: [UInt8] = Array(reference)
        if let base {
            guard let resolved = URLText.resolve(text, against: Array(base.spelling.utf8)) else { return nil }
            text = resolved
        }
        let legal: String = URLText.escape(text, keeping: .legal)
        guard let plain = URL(string: legal) else { return nil }
        self = plain
        guard URLText.isWebScheme(plain.scheme), case let sendable = URLText.escape(text, keeping: .sendable),
            sendable != legal, let spelled = URL(string: sendable)
        else { return }
        // `spelled` remembers its text, but its components are wrong if Foundation has escaped an escape. In that case
        // it becomes the base of a URL that has the right components, and takes only the scheme from it.
        let withoutScheme = String(legal.drop { $0 != ":" }.dropFirst())
        let candidates: [URL?] = [spelled, URL(string: withoutScheme, relativeTo: spelled)]
        self = candidates.compactMap { $0 }.first { $0.absoluteString == legal } ?? plain
    }

    /// The absolute URL as it was written, which may have characters such as brackets that `absoluteString` escapes.
    ///
    /// A server may tell the two forms apart, as it does when it checks a signature. Text that is edited and passed to
    /// ``init(lenient:relativeTo:)`` should start from this.
    package var spelling: String {
        let escaped: String = absoluteString
        guard escaped.withBytes({ $0.find(UInt8(ascii: "%")) != nil }), URLText.isWebScheme(scheme) else {
            return escaped
        }
        guard let base = baseURL else { return originalText }
        let baseText: [UInt8] = Array(base.spelling.utf8)
        if relativeString.hasPrefix("//"), URLText.escape(baseText, keeping: .legal) == escaped {
            return String(decoding: baseText, as: UTF8.self)
        }
        return URLText.resolve(Array(originalText.utf8), against: baseText)
            .map { URLText.escape($0, keeping: .sendable) } ?? escaped
    }

    /// The URL with `query`, which may hold raw spaces or Unicode, after any that it has.
    package func appending(rawQuery query: some Collection<UInt8>) -> URL? {
        let whole: [UInt8] = Array(spelling.utf8)
        let start: ArraySlice<UInt8> = whole.prefix { $0 != UInt8(ascii: "#") }
        let mark: Int? = start.firstIndex(of: UInt8(ascii: "?"))
        let joint: String = mark == nil ? "?" : mark == start.count - 1 ? "" : "&"
        let escaped: [UInt8] = query.flatMap { $0 == UInt8(ascii: "#") ? Array("%23".utf8) : [$0] }
        return URL(lenient: Array([start, ArraySlice(joint.utf8), escaped[...], whole[start.endIndex...]].joined()))
    }

    /// The `http` or `https` URL that the handshake of a `ws` or `wss` URL goes to. Nil for any other scheme.
    package var webSocketHandshakeURL: URL? {
        guard let scheme = scheme?.lowercased(), scheme == "ws" || scheme == "wss" else { return nil }
        return URL(lenient: Array("http".utf8) + spelling.utf8.dropFirst("ws".utf8.count))
    }

    /// The text that was given to `URL(string:)`, before that escaped it.
    private var originalText: String {
        let text = String(decoding: dataRepresentation, as: UTF8.self)
        // A URL that was made in another way may give text that means something else, such as "&" for "%26".
        guard text != relativeString, URL(string: text)?.relativeString == relativeString else { return relativeString }
        return URLText.escape(Array(text.utf8), keeping: .sendable)
    }
}
