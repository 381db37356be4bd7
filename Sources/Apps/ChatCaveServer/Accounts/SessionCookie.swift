import FerryCore

/// The cookie that carries a session's token.
enum SessionCookie {
    static let name: String = "chatcave_session"

    /// The hash of the token that a request carries.
    static func tokenHash(in headers: FerryHeaders) -> String? {
        let start: String = name + "="
        let pair: Substring? = headers["cookie"]?.split(separator: ";").lazy.map { $0.drop { $0 == " " } }
            .first { $0.hasPrefix(start) }
        return pair.map { Sodium.hash(token: String($0.dropFirst(start.count))) }
    }

    /// The field that sets the cookie, or without a token removes it.
    static func headers(token: String?, for client: Client) -> FerryHeaders {
        let attributes: String =
            "Max-Age=\(token == nil ? 0 : Limits.sessionSeconds); Path=/; HttpOnly; SameSite=Strict"
        return ["Set-Cookie": "\(name)=\(token ?? ""); \(attributes)\(client.isSecure ? "; Secure" : "")"]
    }
}
