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
    /// In Unicode's form C, as names are compared byte for byte (RFC 6762 16).
    ///
    /// The standard library's accessor is the one that Foundation uses. Foundation's own would bring in all of ICU.
    fileprivate var precomposed: String { String(decoding: _nfcCodeUnits, as: UTF8.self) }

    /// As a label that people read, if it keeps the rules for one (RFC 6763 4.1.1).
    func label(as what: String) throws(FerryError) -> String {
        let label: String = precomposed
        guard (1...63).contains(label.utf8.count) else {
            throw .invalid(what, self, "it must have 1 to 63 bytes of UTF-8, not \(label.utf8.count)")
        }
        guard !utf8.contains(where: { $0 < 0x20 || $0 == 0x7F }) else {
            throw .invalid(what, self, "it must have no control characters")
        }
        return label
    }
}

extension DNSName {
    init(domain: String) throws(FerryError) {
        guard let name = DNSName(domain.precomposed), name.wire.count <= 160 else {
            throw .invalid("domain", domain, "each label must have 1 to 63 bytes, and the whole fewer than 160")
        }
        self = name
    }
}
