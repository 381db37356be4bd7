import FerryCore

/// The credential that a cookie was set for, as a digest. The cookie is never sent with another credential.
struct CookieOwner: Hashable, Sendable {
    /// What the names of fields that hold an API key contain. Not every secret is a credential: a CSRF token or a
    /// signature changes between the requests of one user, who would lose their cookies.
    private static let keyNames: [String] = [
        "accesskey", "accesstoken", "apikey", "apitoken", "appkey", "apptoken", "authentication", "authkey",
        "authorization", "authtoken", "deploytoken", "functionskey", "jobtoken", "privatetoken", "secretkey",
        "sessiontoken", "subscriptionkey", "usertoken", "vaulttoken", "xtoken",
    ]

    let digest: String

    /// Nil for a request without a credential.
    init?(of request: FerryRequest) {
        var lines: [String] = request.stableAuthorization.map { [$0] } ?? []
        request.headers.forEachField { name, value in
            switch CaselessName(name) {
            case "accept", "accept-encoding", "authorization", "content-type", "proxy-authorization", "user-agent":
                return
            default: break
            }
            let letters = String(decoding: name.filter(\.isLetter).map(\.lowercased), as: UTF8.self)
            if Self.keyNames.contains(where: letters.contains) {
                lines.append("\(letters): \(String(fieldBytes: value))")
            }
        }
        guard !lines.isEmpty else { return nil }
        digest = fingerprint(of: "cookie owner\n" + lines.sorted().joined(separator: "\n"))
    }

    init(digest: String) { self.digest = digest }
}
