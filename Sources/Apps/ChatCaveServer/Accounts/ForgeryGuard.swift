import FerryCore

/// Defends against cross-site request forgery (CSRF), in which another site's page uses a browser's credentials.
enum ForgeryGuard {
    /// Whether the request has the header that the web app adds, which a page from another site cannot add.
    static func isFromWebApp(_ headers: FerryHeaders) -> Bool { headers["x-requested-with"] == "ChatCave" }

    /// Rejects a change that the browser marks as cross-origin. Other clients send neither `Sec-Fetch-Site` nor
    /// `Origin`, and are allowed.
    ///
    /// This also covers sign-in and Basic authentication: a page could sign the browser in to an attacker's account,
    /// and browsers resend Basic credentials automatically.
    static func checkOrigin(_ headers: FerryHeaders) throws(Problem) {
        let isOurs: Bool
        if let site = headers["sec-fetch-site"] {
            isOurs = site == "same-origin" || site == "none"
        } else if let origin = headers["origin"]?.lowercased() {
            let host: String = headers["host"]?.lowercased() ?? ""
            isOurs = origin == "https://\(host)" || origin == "http://\(host)"
        } else {
            isOurs = true
        }
        guard isOurs else { throw Problem(403, "A page from another origin may not change anything here") }
    }

    /// Refuses a change from a page that reached a loopback server under some other name.
    ///
    /// This stops DNS rebinding: any site can point its own name at 127.0.0.1. Its page would then count as
    /// same-origin, and could sign up.
    static func checkLocalName(_ headers: FerryHeaders) throws(Problem) {
        guard headers.contains("origin"), let host = headers["host"]?.lowercased(), !host.hasPrefix("[") else { return }
        let name = String(host.prefix { $0 != ":" })
        guard name != "localhost", !name.hasSuffix(".localhost"), FerryIPAddress(name) == nil else { return }
        throw Problem(403, "Open this server as localhost or by its address, or start it with --behind-proxy")
    }
}
