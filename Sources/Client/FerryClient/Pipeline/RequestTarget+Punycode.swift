import FerryCore
import FerryPlatform

#if FERRY_IDN
    internal import CFerryIdn2
#endif

extension RequestTarget {
    /// Takes a URL apart, with an international host name in punycode (UTS 46, as browsers do).
    package init(url: URL, keepsDotSegments: Bool = false) throws(FerryError) {
        try self.init(url: url, keepsDotSegments: keepsDotSegments, punycode: Self.punycode)
    }

    private static func punycode(_ name: String) throws(FerryError) -> String {
        #if FERRY_IDN
            // The library would read only as far as a NUL.
            guard !name.utf8.contains(0) else { throw FerryError(.invalidURL, "\(name.quoted) is not a valid host") }
            var ascii: UnsafeMutablePointer<CChar>?
            defer { idn2_free(ascii) }
            let flags = Int32(IDN2_NFC_INPUT.rawValue | IDN2_NONTRANSITIONAL.rawValue)
            var status: Int32 = idn2_to_ascii_8z(name, &ascii, flags)
            // Names with symbols, which IDNA 2008 forbids, are in use.
            if status == IDN2_DISALLOWED.rawValue {
                status = idn2_to_ascii_8z(name, &ascii, Int32(IDN2_TRANSITIONAL.rawValue))
            }
            guard status == IDN2_OK.rawValue, let ascii else {
                throw FerryError(
                    .invalidURL, "\(name.quoted) is not a valid host: \(String(cString: idn2_strerror(status)))")
            }
            return String(cString: ascii)
        #else
            throw FerryError(
                .invalidURL,
                "\(name.quoted) is an international host name, and Ferry was built without its IDN trait. Write it in punycode"
            )
        #endif
    }
}
