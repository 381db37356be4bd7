import FerryCore

extension String {
    /// The string in Unicode NFC, because names are compared byte for byte (RFC 6762 16).
    ///
    /// The standard library's accessor is the one that Foundation uses. Foundation's own would bring in all of ICU.
    fileprivate var precomposed: String { String(decoding: _nfcCodeUnits, as: UTF8.self) }

    /// The string as a label to query. The rules for publishing are checked separately, because devices break them.
    func label(as what: String) throws(FerryError) -> String {
        let label: String = precomposed
        guard (1...63).contains(label.utf8.count) else {
            throw .invalid(what, self, "it must have 1 to 63 bytes of UTF-8, not \(label.utf8.count)")
        }
        return label
    }

    /// The string as a user-visible label, if it follows the rules for one (RFC 6763 4.1.1).
    func publishableLabel(as what: String) throws(FerryError) -> String {
        guard !utf8.contains(where: { $0 < 0x20 || $0 == 0x7F }) else {
            throw .invalid(what, self, "it must have no control characters")
        }
        return try label(as: what)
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
