import FoundationEssentials

/// A URL taken apart as a request needs it.
package struct RequestTarget: Hashable, Sendable {
    package let origin: Origin
    /// The path and query, percent-encoded, without dot segments.
    package let pathAndQuery: String

    /// - Parameter punycode: Converts a host name that is not ASCII, for which FerryCore has no library.
    package init(url: URL, punycode: (String) throws(FerryError) -> String) throws(FerryError) {
        let (parts, isVisibleASCII): (URLParts, Bool) = url.absoluteString.withBytes { bytes in
            (URLParts(bytes), bytes.allSatisfy { $0 > 0x20 && $0 < 0x7F })
        }
        guard let scheme = parts.scheme else {
            throw FerryError(.invalidURL, "The URL has no scheme; start it with https:// or http://")
        }
        var port: Int?
        if let digits = parts.port, !digits.isEmpty {
            guard let number = digits.withBytes({ $0.decimalValue }), (1...65535).contains(number) else {
                throw FerryError(.invalidURL, "The URL's port is not a number from 1 to 65535")
            }
            port = Int(number)
        }
        origin = Origin(scheme: scheme, host: try Self.canonicalHost(parts.host ?? "", punycode: punycode), port: port)
        guard !origin.host.isEmpty || origin.port == 0 else { throw FerryError(.invalidURL, "The URL has no host") }

        var target: String = parts.hasDotSegment ? Self.removingDotSegments(from: parts.path) : parts.path
        if target.isEmpty { target = "/" }
        if let query = parts.query { target += "?" + query }
        pathAndQuery = isVisibleASCII ? target : URL.escapingIllegalBytes(in: target)
    }

    package var path: Substring { pathAndQuery.prefix { $0 != "?" } }

    private static func canonicalHost(
        _ host: String, punycode: (String) throws(FerryError) -> String
    ) throws(FerryError) -> String {
        if host.withBytes({ $0.allSatisfy { isNameByte($0) && $0 == $0.lowercased } }) { return host }
        var name: String = String(decoding: URL.percentDecoded(host.utf8), as: UTF8.self)
        if host.hasPrefix("["), host.hasSuffix("]") {
            if let address = FerryIPAddress(String(name.dropFirst().dropLast())), address.isIPv6 {
                return address.description
            }
        } else {
            if name.utf8.contains(where: { $0 >= 0x80 }) { name = try punycode(name) }
            if name.utf8.allSatisfy(isNameByte) { return name.lowercased() }
        }
        throw FerryError(.invalidURL, "\(name.quoted) is not a valid host")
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
