import FerryCore
import FerryPlatform

extension FerryCookie {
    /// Why no jar may hold it, wherever it comes from; nil if one may.
    var fault: String? {
        let (semicolon, equals): (UInt8, UInt8) = (UInt8(ascii: ";"), UInt8(ascii: "="))
        if nameBytes.isEmpty, valueBytes.isEmpty { return "it has neither a name nor a value" }
        if nameBytes.count + valueBytes.count > CookieLimits.nameAndValueBytes {
            return "its name and value exceed \(CookieLimits.nameAndValueBytes) bytes"
        }
        if nameBytes.contains(where: { $0.isCookieControl || $0 == semicolon || $0 == equals }) {
            return "its name contains a semicolon, an equals sign or a control character"
        }
        if valueBytes.contains(where: { $0.isCookieControl || $0 == semicolon }) {
            return "its value contains a semicolon or a control character"
        }
        if path.utf8.first != UInt8(ascii: "/") || path.utf8.contains(where: \.isCookieControl) {
            return "its path does not start with a slash, or contains a control character"
        }
        if path.utf8.count > CookieLimits.attributeBytes || domain.utf8.count > CookieLimits.domainBytes {
            return "its path or domain is too long"
        }
        if expires?.timeIntervalSince1970.isNaN == true { return "its expiry is not a date" }
        if sameSite == .unrestricted, !isSecure { return "SameSite=None needs Secure" }
        return prefixFault
    }

    var hasHostPrefix: Bool { starts(with: "__host-") }

    private var prefixFault: String? {
        guard hasHostPrefix || starts(with: "__secure-") else { return nil }
        // A server would read the value of a nameless cookie as a name.
        guard isSecure, !nameBytes.isEmpty else {
            return "a __Secure- or __Host- cookie needs a name and the Secure attribute"
        }
        return hasHostPrefix && (includesSubdomains || path != "/") ? "__Host- needs the path / and no subdomains" : nil
    }

    private func starts(with prefix: String) -> Bool {
        (nameBytes.isEmpty ? valueBytes : nameBytes).starts(with: prefix.utf8) { $0.lowercased == $1 }
    }

    /// A cookie from a program or a file, with its domain as requests will name it.
    func checked(against suffixes: PublicSuffixList) throws(FerryError) -> FerryCookie {
        var cookie: FerryCookie = self
        let hasDot: Bool = domain.utf8.first == UInt8(ascii: ".")
        guard let host = CookieDomain.canonical(hasDot ? String(domain.unicodeScalars.dropFirst()) : domain) else {
            throw FerryError(.invalidCookie, "The cookie's domain \(domain.quoted) is not a host")
        }
        cookie.domain = host
        cookie.includesSubdomains = (includesSubdomains || hasDot) && suffixes.registrableDomain(of: host) != nil
        if let fault = cookie.fault {
            throw FerryError(.invalidCookie, "The cookie \(name.quoted) is not valid: \(fault)")
        }
        return cookie
    }
}

extension UInt8 {
    var isCookieControl: Bool { (self < 0x20 && self != 0x09) || self == 0x7F }
}

extension FerryError.Code {
    /// A cookie that was given to a jar breaks the rules for cookies.
    public static let invalidCookie = Self(rawValue: "invalidCookie")
}
