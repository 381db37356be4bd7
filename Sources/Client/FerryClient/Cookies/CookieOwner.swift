import FerryCore

/// The credential that a cookie was set for, as a digest. The cookie is never sent with another credential.
struct CookieOwner: Hashable, Sendable {
    /// Owns the cookies that only requests without a credential carry.
    static let anonymous = Self(digest: "none")

    /// Fragments of header names whose secrets change between one user's requests, and so cannot identify the user.
    private static let passingNames: [String] = [
        "captcha", "continuation", "csrf", "forgery", "hmac", "idempoten", "nonce", "otp", "page", "proxy", "sig",
        "verif", "websocket", "xsrf",
    ]

    let digest: String

    /// Nil for a request without a credential.
    init?(of request: FerryRequest) {
        var lines: [String] = request.stableAuthorization.map { [$0] } ?? []
        request.headers.forEachField { bytes, value in
            switch CaselessName(bytes) {
            case "accept", "accept-encoding", "authorization", "content-type", "user-agent": return
            default: break
            }
            let name = String(fieldBytes: bytes)
            guard name.namesSecret, !Self.passingNames.contains(where: name.lowercased().contains) else { return }
            lines.append("\(name.lowercased()): \(String(fieldBytes: value))")
        }
        guard !lines.isEmpty else { return nil }
        digest = fingerprint(of: "cookie owner\n" + lines.sorted().joined(separator: "\n"))
    }

    init(digest: String) { self.digest = digest }
}
