import FerryCore

/// Keeps other sites' pages from acting with what a browser knows.
enum ForgeryGuard {
    /// Whether the request has the field that the web app adds, and that no other site's page can.
    static func isFromWebApp(_ headers: FerryHeaders) -> Bool { headers["x-requested-with"] == "ChatCave" }

    /// Refuses a change that a browser says another origin asked for. Programs send neither field, and pass.
    ///
    /// It covers sign-in and Basic too: a browser can be signed in as an attacker, and repeats a password by itself.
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
    /// Any site can point its own name at 127.0.0.1. Its page would then be of the same origin, and could sign up.
    static func checkLocalName(_ headers: FerryHeaders) throws(Problem) {
        guard headers.contains("origin"), let host = headers["host"]?.lowercased(), !host.hasPrefix("[") else { return }
        let name: String = String(host.prefix { $0 != ":" })
        guard name != "localhost", !name.hasSuffix(".localhost"), FerryIPAddress(name) == nil else { return }
        throw Problem(403, "Open this server as localhost or by its address, or start it with --behind-proxy")
    }
}
