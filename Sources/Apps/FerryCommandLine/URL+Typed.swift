import Ferry
import FoundationEssentials

extension URL {
    /// A URL as people type it: with spaces or Unicode, and without a scheme for `http://`.
    package init(typed text: String) throws {
        var bytes: ArraySlice<UInt8> = Array(text.utf8).drop { $0 <= 0x20 }
        while let last = bytes.last, last <= 0x20 { bytes.removeLast() }
        // With one slash, the scheme would be taken for a host.
        for start in ["http:/", "https:/"] where bytes.lazy.map(\.lowercased).starts(with: start.utf8) {
            let slash: UInt8 = UInt8(ascii: "/")
            if bytes.dropFirst(start.count).first != slash { bytes.insert(slash, at: bytes.startIndex + start.count) }
        }
        let hasScheme: Bool = Self.startsWithScheme(String(decoding: bytes, as: UTF8.self))
        let prefix: String = hasScheme ? "" : bytes.starts(with: "//".utf8) ? "http:" : "http://"
        // The text is not repeated, as there is no telling which part of it is a secret.
        guard let url = URL(lenient: Array(prefix.utf8) + bytes) else {
            throw FerryError(.invalidURL, "The URL's host or port is malformed")
        }
        self = url
    }

    /// A path as the shell passed it. `URL(filePath:)` alone would expand a leading tilde a second time.
    package init(typedPath path: String) {
        self.init(filePath: path.utf8.first == UInt8(ascii: "~") ? "./" + path : path)
    }

    package static func startsWithScheme(_ text: String) -> Bool {
        let scheme: Substring.UTF8View = text.utf8.prefix { $0.isLetter || $0.isDigit || "+-.".utf8.contains($0) }
        let rest: Substring.UTF8View = text.utf8.dropFirst(scheme.count)
        // A data URL has no slashes, and "data:80" is a host and port.
        if scheme.map(\.lowercased).elementsEqual("data".utf8), rest.first == UInt8(ascii: ":"),
            rest.dropFirst().first?.isDigit == false, rest.contains(UInt8(ascii: ","))
        {
            return true
        }
        return scheme.first?.isLetter == true && rest.starts(with: "://".utf8)
    }

    /// The URL with `query`, which may hold raw spaces or Unicode, after any that it has.
    package func appending(rawQuery query: Data) throws -> URL {
        guard !query.isEmpty else { return self }
        let start: Substring = absoluteString.prefix { $0 != "#" }
        let joint: String = !start.contains("?") ? "?" : self.query(percentEncoded: true)?.isEmpty == false ? "&" : ""
        let escaped: [UInt8] = query.flatMap { $0 == UInt8(ascii: "#") ? Array("%23".utf8) : [$0] }
        guard let url = URL(lenient: Array((start + joint).utf8) + escaped) else {
            throw FerryError(.invalidURL, "The data cannot stand in a URL")
        }
        return url
    }

    /// The URL to upload the file at `path` to: if this one names a folder, the file's name is added.
    package func completed(withNameOf path: String) -> URL {
        let own: String = self.path(percentEncoded: true)
        guard path != "-", own.isEmpty || own.hasSuffix("/"),
            let name = path.utf8.split(separator: UInt8(ascii: "/")).last
        else { return self }
        let start: Substring = absoluteString.prefix { $0 != "?" && $0 != "#" }
        let rest: Substring = absoluteString[start.endIndex...]
        let escaped: String = PercentEncoding.encode(name, allowing: PercentEncoding.unreserved)
        return URL(string: "\(start)\(own.isEmpty ? "/" : "")\(escaped)\(rest)") ?? self
    }
}
