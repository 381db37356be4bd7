import FerryCore

/// The terms on which a server has accepted the permessage-deflate extension (RFC 7692).
struct PerMessageDeflate: Equatable {
    static let offer: String = "permessage-deflate; client_max_window_bits"

    /// The largest window that this side may compress with, as a power of two.
    private(set) var clientWindowBits: Int32 = 15

    /// Nil unless `element`, in lower case, is a valid answer to the offer.
    ///
    /// The other parameters change nothing here: any window is inflated, and no sent message refers to an earlier one.
    init?(accepting element: String) {
        let parts: [[String]] = element.split(separator: ";").map { part in
            part.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map { word in
                String(word).withBytes { String(fieldBytes: $0.trimmingSpaces) }
            }
        }
        guard parts.first == ["permessage-deflate"], Set(parts.map(\.first)).count == parts.count else { return nil }
        for parameter in parts.dropFirst() {
            switch (parameter[0], parameter.dropFirst().first) {
            case ("server_no_context_takeover", nil), ("client_no_context_takeover", nil):
                break
            case ("server_max_window_bits", let value?), ("client_max_window_bits", let value?):
                guard
                    let bits = (8...15 as ClosedRange<Int32>).first(where: { value == "\($0)" || value == "\"\($0)\"" })
                else { return nil }
                if parameter[0] == "client_max_window_bits" { clientWindowBits = bits }
            default:
                return nil
            }
        }
    }
}
