import Foundation

extension Nginx {
    /// One finished request, as nginx saw it.
    package struct LogEntry: Sendable, Decodable {
        package let method: String
        /// The path and query as sent.
        package let target: String
        /// `HTTP/1.0`, `HTTP/1.1` or `HTTP/2.0`.
        package let httpVersion: String
        /// Equal for requests that shared a connection.
        package let connection: Int
        /// `127.0.0.1`, `::1` or `unix:`.
        package let clientAddress: String
        package let host: String
        package let bodyBytesSent: Int
        /// Such as `TLSv1.3`; empty without TLS.
        package let tlsVersion: String
        /// The name sent for SNI, or empty.
        package let serverName: String
        /// The subject of the client's certificate, or empty.
        package let clientSubject: String
        private let statusText: String
        private let reuse: String

        /// Logged as text, because a request with no reply gets `000`, which is not a JSON number.
        package var status: Int { Int(statusText) ?? 0 }
        package var tlsSessionWasReused: Bool { reuse == "r" }

        static let format: String = """
            {"method":"$request_method","target":"$request_uri","statusText":"$status",\
            "httpVersion":"$server_protocol","connection":$connection,"clientAddress":"$remote_addr",\
            "host":"$http_host","bodyBytesSent":$body_bytes_sent,"tlsVersion":"$ssl_protocol",\
            "serverName":"$ssl_server_name","clientSubject":"$ssl_client_s_dn","reuse":"$ssl_session_reused"}
            """
    }

    /// The log, once it has `count` entries. nginx logs after it replies, so a client can be ahead of it.
    package func accessLog(atLeast count: Int = 0) async throws -> [LogEntry] {
        var lines: [Substring] = []
        try await process.waitUntil("log \(count) requests") {
            let text = String(decoding: try directory.read("access.log"), as: UTF8.self)
            lines = text.split(separator: "\n", omittingEmptySubsequences: false).dropLast()
            return lines.count >= count
        }
        let decoder = JSONDecoder()
        return try lines.map { try decoder.decode(LogEntry.self, from: Data($0.utf8)) }
    }
}
