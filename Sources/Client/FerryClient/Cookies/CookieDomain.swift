import FerryCore
import FerryPlatform

/// Host names as cookies compare them (RFC 6265bis 5.1.2 and 5.1.3).
enum CookieDomain {
    private static let dot = UInt8(ascii: ".")

    /// The host as a request's origin has it, or nil if `text` is not one.
    static func canonical(_ text: String) -> String? {
        // Checked last, since an escape or a full-width dot becomes a dot, and a leading one means "with subdomains".
        normalized(text).flatMap { $0.isEmpty || $0.utf8.first == dot ? nil : $0 }
    }

    private static func normalized(_ text: String) -> String? {
        let isPlain: Bool = text.utf8.allSatisfy {
            ($0.isLetter && $0 == $0.lowercased) || $0.isDigit || $0 == dot || $0 == UInt8(ascii: "-")
        }
        // A name that starts with a digit may be an address in an unusual form.
        if isPlain, text.utf8.first?.isDigit != true { return text }
        if let address = FerryIPAddress(text) { return address.description }
        guard !text.utf8.contains(where: "/?#@".utf8.contains), let url = URL(lenient: "http://\(text)/".utf8) else {
            return nil
        }
        return try? RequestTarget(url: url).origin.host
    }

    /// Also true of forms such as "127.1" and "0x7f.0x1", which the resolver reads as addresses.
    static func isAddress(_ host: String) -> Bool {
        guard let last = host.utf8.split(separator: dot).last else { return false }
        return host.utf8.contains(UInt8(ascii: ":")) || last.allSatisfy(\.isDigit) || last.starts(with: "0x".utf8)
    }

    static func host(_ host: String, matches domain: String) -> Bool {
        host == domain || (host.utf8.reversed().starts(with: ".\(domain)".utf8.reversed()) && !isAddress(host))
    }

    /// The name without its first label, unless that leaves a top-level domain, which shares no cookies.
    static func sharingParent(of name: String) -> String? {
        name.withBytes { bytes in
            guard let first = bytes.firstIndex(of: dot), first != bytes.lastIndex(of: dot) else { return nil }
            return String(decoding: bytes.skipping(first + 1), as: UTF8.self)
        }
    }
}

extension Origin {
    /// Whether it may set and get `Secure` cookies: over TLS, or on this machine, as browsers and curl allow.
    var takesSecureCookies: Bool { isSecure || host == "localhost" || host == "127.0.0.1" || host == "::1" }
}
