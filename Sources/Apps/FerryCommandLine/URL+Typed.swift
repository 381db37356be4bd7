import Ferry
import FoundationEssentials

extension URL {
    /// A URL as people type it: with spaces or Unicode, and without a scheme for `http://`.
    package init(typed text: String) throws {
        var bytes: ArraySlice<UInt8> = Array(text.utf8).drop { $0 <= 0x20 }
        while let last = bytes.last, last <= 0x20 { bytes.removeLast() }
        // As in curl and browsers, the host follows any number of slashes.
        for scheme in ["http:", "https:"] where bytes.lazy.map(\.lowercased).starts(with: "\(scheme)/".utf8) {
            bytes = ArraySlice("\(scheme)//".utf8) + bytes.dropFirst(scheme.count).drop { $0 == UInt8(ascii: "/") }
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

    /// The URL with the data of `-G` or `--url-query` after any query that it has.
    package func appending(typedQuery query: Data) throws -> URL {
        guard !query.isEmpty else { return self }
        guard let url = appending(rawQuery: query) else {
            throw FerryError(.invalidURL, "The data is not valid in a URL")
        }
        return url
    }

    /// The URL to upload the file at `path` to: if this one names a folder, the file's name is added.
    package func completed(withNameOf path: String) -> URL {
        let own: String = self.path(percentEncoded: true)
        guard path != "-", own.isEmpty || own.hasSuffix("/"),
            let name = path.utf8.split(separator: UInt8(ascii: "/")).last
        else { return self }
        let whole: String = spelling
        let start: Substring = whole.prefix { $0 != "?" && $0 != "#" }
        let escaped: String = PercentEncoding.encode(name, allowing: PercentEncoding.unreserved)
        return URL(lenient: "\(start)\(own.isEmpty ? "/" : "")\(escaped)\(whole[start.endIndex...])".utf8) ?? self
    }
}
