import FerryPlatform

extension URL {
    /// The URL without its user, password, query and fragment. Of a `data:` URL and its like, only the scheme.
    package var withoutSecrets: URL? {
        absoluteString.withBytes { bytes in
            let parts: URLParts = URLParts(bytes)
            let (scheme, path): (String, String) = (parts.scheme.map { "\($0):" } ?? "", URLParts.text(parts.path))
            guard let host = parts.host.map(URLParts.text) else {
                return URL(string: parts.scheme == nil || path.hasPrefix("/") ? scheme + path : scheme)
            }
            return URL(string: "\(scheme)//\(host)\(parts.port.map { ":\(URLParts.text($0))" } ?? "")\(path)")
        }
    }

    /// Reads a URL as people type it and servers send it, with raw spaces or UTF-8 beside existing escapes.
    ///
    /// `URL(string:)` alone would escape those escapes a second time.
    package init?(lenient reference: some Collection<UInt8>, relativeTo base: URL? = nil) {
        var text: String = Self.escapingIllegalBytes(in: reference)
        // An empty reference is its base without the fragment (RFC 3986 5.2.2).
        if text.isEmpty, let base { text = String(base.absoluteString.prefix { $0 != "#" }) }
        guard let url = URL(string: text, relativeTo: base) else { return nil }
        self = url.absoluteURL
    }

    static func escapingIllegalBytes(in text: String) -> String { escapingIllegalBytes(in: text.utf8) }

    private static func escapingIllegalBytes(in reference: some Collection<UInt8>) -> String {
        let bytes: [UInt8] = Array(reference)
        let authorityEnd: Int = endOfAuthority(in: bytes)
        let fragmentStart: Int? = bytes.firstIndex(of: UInt8(ascii: "#"))
        var text: String = ""
        for (index, byte) in bytes.enumerated() {
            let isLegal: Bool =
                switch Unicode.Scalar(byte) {
                case "%": PercentEncoding.escapedByte(in: bytes, at: index) != nil
                case "[", "]": index < authorityEnd
                case "#": index == fragmentStart
                case "\"", "<", ">", "\\", "^", "`", "{", "|", "}": false
                default: byte > 0x20 && byte < 0x7F
                }
            if isLegal {
                text.unicodeScalars.append(Unicode.Scalar(byte))
            } else {
                text += PercentEncoding.escape(byte)
            }
        }
        return text
    }

    private static func endOfAuthority(in bytes: [UInt8]) -> Int {
        let isDelimiter: (UInt8) -> Bool = { "/?#".utf8.contains($0) }
        guard let first = bytes.firstIndex(where: isDelimiter), bytes[first...].starts(with: "//".utf8),
            first == 0 || bytes[first - 1] == UInt8(ascii: ":")
        else { return 0 }
        return bytes[(first + 2)...].firstIndex(where: isDelimiter) ?? bytes.count
    }

}
