import FerryPlatform

/// A URL taken apart as a request needs it.
package struct RequestTarget: Hashable, Sendable {
    package let origin: Origin
    /// The path and query as they are sent. It has dot segments only if they were asked to be kept.
    package let pathAndQuery: String
    /// Whether the URL has a user or password. They do not make it another target.
    let hasUserInfo: Bool

    /// - Parameter punycode: Converts a host name that is not ASCII, for which FerryCore has no library.
    package init(url: URL, keepsDotSegments: Bool = false, punycode: (String) throws(FerryError) -> String)
        throws(FerryError)
    {
        self = try url.spelling.withBytes { bytes in
            Result { () throws(FerryError) in
                try RequestTarget(URLParts(bytes), keepsDotSegments: keepsDotSegments, punycode: punycode)
            }
        }.get()
    }

    private init(_ parts: URLParts, keepsDotSegments: Bool, punycode: (String) throws(FerryError) -> String)
        throws(FerryError)
    {
        guard let scheme = parts.scheme else {
            throw FerryError(.invalidURL, "The URL has no scheme; start it with https:// or http://")
        }
        var port: Int?
        if let digits = parts.port, !digits.isEmpty {
            guard let number = digits.decimalValue, (1...65535).contains(number) else {
                throw FerryError(.invalidURL, "The URL's port is not a number from 1 to 65535")
            }
            port = Int(number)
        }
        var host: String = ""
        if let name = parts.host { host = try Self.canonicalHost(name, punycode: punycode) }
        origin = Origin(scheme: scheme, host: host, port: port)
        guard !host.isEmpty || origin.port == 0 else { throw FerryError(.invalidURL, "The URL has no host") }

        hasUserInfo = parts.hasUserInfo
        pathAndQuery = Self.pathAndQuery(of: parts, keepsDotSegments: keepsDotSegments)
    }

    static func pathAndQuery(of parts: URLParts, keepsDotSegments: Bool) -> String {
        let target: String
        if parts.path.isEmpty || (!keepsDotSegments && parts.mayHaveDotSegment) {
            let path: String = parts.path.isEmpty ? "/" : removingDotSegments(from: URLParts.text(parts.path))
            target = path + URLParts.text(parts.pathAndQuery.skipping(parts.path.count))
        } else {
            target = URLParts.text(parts.pathAndQuery)
        }
        let isVisibleASCII: Bool = parts.pathAndQuery.allSatisfy { $0 > 0x20 && $0 < 0x7F }
        return isVisibleASCII ? target : URLText.escape(Array(target.utf8), keeping: .legal)
    }

    package static func == (left: Self, right: Self) -> Bool {
        left.origin == right.origin && left.pathAndQuery == right.pathAndQuery
    }

    package func hash(into hasher: inout Hasher) {
        hasher.combine(origin)
        hasher.combine(pathAndQuery)
    }

    /// The URL in canonical form.
    package var url: URL? {
        var start: String = origin.description
        if origin.host.utf8.contains(UInt8(ascii: "%")) {
            // An origin's text leaves out an IPv6 zone, without which the address cannot be reached.
            let port: Substring = origin.authority.dropFirst(origin.bracketedHost.count)
            start = "\(origin.scheme)://[\(origin.host.replacing("%", with: "%25"))]\(port)"
        }
        let text: String = start + pathAndQuery
        // The quick way serves nearly every URL.
        return URL(string: text, encodingInvalidCharacters: false) ?? URL(lenient: text.utf8)
    }

    package var path: Substring { pathAndQuery.prefix { $0 != "?" } }

    private static func canonicalHost(
        _ bytes: UnsafeRawBufferPointer, punycode: (String) throws(FerryError) -> String
    ) throws(FerryError) -> String {
        let host: String = URLParts.text(bytes)
        if bytes.allSatisfy({ isNameByte($0) && $0 == $0.lowercased }) { return dottedDecimal(host) ?? host }
        var name = String(decoding: PercentEncoding.decode(host.utf8), as: UTF8.self)
        if host.hasPrefix("["), host.hasSuffix("]") {
            if let address = FerryIPAddress(String(name.dropFirst().dropLast())), address.isIPv6 {
                return address.description
            }
        } else {
            if name.utf8.contains(where: { $0 >= 0x80 }) { name = try punycode(name) }
            if name.utf8.allSatisfy(isNameByte) { return dottedDecimal(name) ?? name.lowercased() }
        }
        throw FerryError(.invalidURL, "\(name.quoted) is not a valid host")
    }

    /// The usual form of an IPv4 address that is written in another, such as "127.1" or "0x7f000001".
    private static func dottedDecimal(_ host: String) -> String? {
        var address = in_addr()
        guard host.utf8.first?.isDigit == true, inet_pton(AF_INET, host, &address) != 1,
            inet_aton(host, &address) == 1
        else { return nil }
        return withUnsafeBytes(of: address) { FerryIPAddress(bytes: $0)?.description }
    }

    private static func isNameByte(_ byte: UInt8) -> Bool {
        byte.isLetter || byte.isDigit || byte == UInt8(ascii: ".") || byte == UInt8(ascii: "-")
            || byte == UInt8(ascii: "_")
    }

    /// RFC 3986 5.2.4.
    private static func removingDotSegments(from path: String) -> String {
        guard path.hasPrefix("/") else { return path }
        let segments: [Substring] = path.dropFirst().split(separator: "/", omittingEmptySubsequences: false)
        var kept: [Substring] = []
        for segment in segments where segment != "." {
            if segment == ".." { _ = kept.popLast() } else { kept.append(segment) }
        }
        if segments.last == "." || segments.last == ".." { kept.append("") }
        return "/" + kept.joined(separator: "/")
    }
}
