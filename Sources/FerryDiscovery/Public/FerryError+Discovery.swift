import FerryCore

extension FerryError.Code {
    /// A service's name, type, domain, host name, port or TXT record breaks a rule, which the message gives.
    public static let invalidService: Self = Self(rawValue: "invalidService")
    /// No interface is up, able to multicast and given an address.
    public static let noMulticastInterface: Self = Self(rawValue: "noMulticastInterface")
    /// A service did not answer in time.
    public static let serviceNotFound: Self = Self(rawValue: "serviceNotFound")
    /// Another service has the name, and renaming is not allowed.
    public static let serviceNameTaken: Self = Self(rawValue: "serviceNameTaken")
}

extension FerryError {
    static func invalid(_ what: String, _ text: String, _ rule: String) -> FerryError {
        FerryError(.invalidService, "The \(what) \(text.quoted) is invalid: \(rule)")
    }
}

extension String {
    /// Checks the rules for a label that people read (RFC 6763 4.1.1).
    func checkLabel(as what: String) throws(FerryError) {
        guard (1...63).contains(utf8.count) else {
            throw .invalid(what, self, "it must have 1 to 63 bytes of UTF-8, not \(utf8.count)")
        }
        guard !utf8.contains(where: { $0 < 0x20 || $0 == 0x7F }) else {
            throw .invalid(what, self, "it must have no control characters")
        }
    }
}

extension DNSName {
    init(domain: String) throws(FerryError) {
        guard let name = DNSName(domain), name.wire.count <= 160 else {
            throw .invalid("domain", domain, "each label must have 1 to 63 bytes, and the whole fewer than 160")
        }
        self = name
    }
}
