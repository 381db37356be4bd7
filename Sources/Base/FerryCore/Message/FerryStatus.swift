/// An HTTP status. Two are equal when their codes are.
public struct FerryStatus: Hashable, Sendable, ExpressibleByIntegerLiteral, CustomStringConvertible {
    /// The three-digit code.
    public let code: Int
    private let statedReason: String

    /// Makes a status. Without a reason it has the usual one for its code.
    public init(code: Int, reason: String = "") {
        self.code = code
        self.statedReason = reason
    }

    /// Makes a status from a literal such as `404`.
    public init(integerLiteral code: Int) { self.init(code: code) }

    /// The server's reason phrase, or the usual one where it gave none, as in HTTP/2.
    public var reason: String { statedReason.isEmpty ? Self.usualReasons[code] ?? "" : statedReason }

    /// Whether the code is 2xx.
    public var isSuccess: Bool { code >= 200 && code < 300 }

    /// The code and reason, such as "404 Not Found".
    public var description: String { reason.isEmpty ? "\(code)" : "\(code) \(reason.printable)" }

    /// Compares the codes.
    public static func == (left: Self, right: Self) -> Bool { left.code == right.code }

    /// Hashes the code.
    public func hash(into hasher: inout Hasher) { hasher.combine(code) }

    /// Whether a reply with this status to `method` has content (RFC 9110 6.4.1).
    package func allowsBody(answering method: FerryMethod) -> Bool {
        code >= 200 && code != 204 && code != 304 && method != .head && !(isSuccess && method == "CONNECT")
    }

    private static let usualReasons: [Int: String] = [
        100: "Continue", 101: "Switching Protocols", 103: "Early Hints",
        200: "OK", 201: "Created", 202: "Accepted", 203: "Non-Authoritative Information", 204: "No Content",
        205: "Reset Content", 206: "Partial Content", 207: "Multi-Status",
        300: "Multiple Choices", 301: "Moved Permanently", 302: "Found", 303: "See Other", 304: "Not Modified",
        307: "Temporary Redirect", 308: "Permanent Redirect",
        400: "Bad Request", 401: "Unauthorized", 402: "Payment Required", 403: "Forbidden", 404: "Not Found",
        405: "Method Not Allowed", 406: "Not Acceptable", 407: "Proxy Authentication Required",
        408: "Request Timeout", 409: "Conflict", 410: "Gone", 411: "Length Required", 412: "Precondition Failed",
        413: "Content Too Large", 414: "URI Too Long", 415: "Unsupported Media Type", 416: "Range Not Satisfiable",
        417: "Expectation Failed", 421: "Misdirected Request", 422: "Unprocessable Content", 425: "Too Early",
        426: "Upgrade Required", 428: "Precondition Required", 429: "Too Many Requests",
        431: "Request Header Fields Too Large", 451: "Unavailable For Legal Reasons",
        500: "Internal Server Error", 501: "Not Implemented", 502: "Bad Gateway", 503: "Service Unavailable",
        504: "Gateway Timeout", 505: "HTTP Version Not Supported", 507: "Insufficient Storage",
        511: "Network Authentication Required",
    ]
}
