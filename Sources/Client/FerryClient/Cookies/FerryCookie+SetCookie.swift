import FerryCore
import FerryPlatform

extension FerryCookie {
    /// The valid cookies in a response's fields.
    static func all(in headers: FerryHeaders, from target: RequestTarget, at now: Date) -> [FerryCookie] {
        var cookies: [FerryCookie] = []
        headers.forEachValue(of: "set-cookie") { field in
            if let cookie = FerryCookie(setCookie: Array(field), from: target, at: now, suffixes: .system) {
                cookies.append(cookie)
            }
        }
        return cookies
    }

    /// Reads a `Set-Cookie` value from `target` (RFC 6265bis 5.6 and 5.7). Nil for one that must be ignored.
    init?(setCookie field: [UInt8], from target: RequestTarget, at now: Date, suffixes: PublicSuffixList) {
        guard !field.contains(where: \.isCookieControl) else { return nil }
        self.init(name: "", value: "", domain: target.origin.host, path: Self.defaultPath(of: target))
        var rest: ArraySlice<UInt8> = field[...]
        let (first, second): (ArraySlice<UInt8>, ArraySlice<UInt8>?) = Self.takePair(from: &rest)
        (nameBytes, valueBytes) = second.map { (Array(first), Array($0)) } ?? ([], Array(first))

        var (statedDomain, statedPath, maxAge): (String, String?, TimeInterval?) = ("", nil, nil)
        while rest.popFirst() != nil {
            let (name, stated): (ArraySlice<UInt8>, ArraySlice<UInt8>?) = Self.takePair(from: &rest)
            let value: ArraySlice<UInt8> = stated ?? []
            guard value.count <= CookieLimits.attributeBytes else { continue }
            switch Self.lowercased(name) {
            case "expires": expires = CookieDate.parse(value) ?? expires
            case "max-age": maxAge = Self.seconds(value) ?? maxAge
            case "domain": statedDomain = Self.lowercased(value.dropFirst(value.first == UInt8(ascii: ".") ? 1 : 0))
            case "path": statedPath = String(decoding: value, as: UTF8.self)
            case "secure": isSecure = true
            case "httponly": isHTTPOnly = true
            case "samesite": sameSite = ["strict": .strict, "lax": .lax, "none": .unrestricted][Self.lowercased(value)]
            default: break
            }
        }

        if let maxAge { expires = maxAge > 0 ? now + maxAge : .distantPast }
        expires = expires.map { min($0, now + CookieLimits.lifetime) }
        if let statedPath, statedPath.utf8.first == UInt8(ascii: "/") { path = statedPath }
        guard statedDomain.isEmpty || adopt(domain: statedDomain, suffixes: suffixes), fault == nil,
            !isSecure || target.origin.takesSecureCookies, statedPath != nil || !hasHostPrefix
        else { return nil }
    }

    /// Widens the cookie from its host to `wider`, or returns false if the host may not speak for that.
    private mutating func adopt(domain wider: String, suffixes: PublicSuffixList) -> Bool {
        guard CookieDomain.host(domain, matches: wider) else { return false }
        // Without a list, the cookie is kept for its own host alone.
        guard let site = suffixes.registrableDomain(of: domain) else {
            return suffixes.isMissing ? !hasHostPrefix : wider == domain
        }
        // Also stops a host under "s3.amazonaws.com" from reaching past that suffix to "amazonaws.com".
        guard wider.utf8.count >= site.utf8.count else { return false }
        domain = wider
        includesSubdomains = true
        return true
    }

    /// Takes what stands before the next semicolon. Without an equals sign there is no second part.
    private static func takePair(from rest: inout ArraySlice<UInt8>) -> (ArraySlice<UInt8>, ArraySlice<UInt8>?) {
        var pair: ArraySlice<UInt8> = rest.take { $0 != UInt8(ascii: ";") }
        let name: ArraySlice<UInt8> = pair.take { $0 != UInt8(ascii: "=") }
        return (name.trimmingSpaces, pair.isEmpty ? nil : pair.dropFirst().trimmingSpaces)
    }

    private static func lowercased(_ bytes: ArraySlice<UInt8>) -> String {
        String(decoding: bytes.map(\.lowercased), as: UTF8.self)
    }

    private static func seconds(_ text: ArraySlice<UInt8>) -> TimeInterval? {
        let isNegative: Bool = text.first == UInt8(ascii: "-")
        let digits: ArraySlice<UInt8> = text.dropFirst(isNegative ? 1 : 0)
        guard !digits.isEmpty, digits.allSatisfy(\.isDigit) else { return nil }
        return isNegative ? 0 : digits.withUnsafeBytes(\.decimalValue).map { Double($0) } ?? CookieLimits.lifetime
    }

    private static func defaultPath(of target: RequestTarget) -> String {
        let path: Substring = target.path
        guard path.first == "/", let slash = path.lastIndex(of: "/"), slash != path.startIndex else { return "/" }
        return String(path[..<slash])
    }
}
