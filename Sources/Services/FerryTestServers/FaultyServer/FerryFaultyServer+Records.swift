import FerryCore
import FerrySockets
import FoundationEssentials

extension FerryFaultyServer {
    /// A snapshot of a request, with as much of its body as the server had read.
    public struct Request: Sendable {
        /// Counts the server's requests from 1.
        public let number: Int
        /// Which of the server's connections carried it, counted from 1.
        public let connection: Int
        /// The method.
        public let method: FerryMethod
        /// The target as it was sent, with its query.
        public let target: String
        /// The target's path, still percent-encoded.
        public let path: String
        /// The version of HTTP.
        public let version: FerryHTTPVersion
        /// The header fields.
        public let headers: FerryHeaders
        /// The body, up to ``Options/maximumRecordedBodyBytes``.
        public internal(set) var body = Data()
        /// How many bytes of body have been read.
        public internal(set) var bodyLength: Int64 = 0
        /// The fields that followed the body.
        public internal(set) var trailers = FerryHeaders()
        /// Whether the body has been read to its proper end.
        public internal(set) var isComplete: Bool = false

        /// Whether its script has started, or never will.
        var isHeard: Bool = false

        /// The body as UTF-8 text.
        public var text: String { String(decoding: body, as: UTF8.self) }
    }

    /// The requests whose headers have arrived, in order of arrival.
    public var requests: [Request] { recorder.read { $0.requests } }

    /// How many connections have been accepted.
    public var connectionCount: Int { recorder.read { $0.connectionCount } }

    /// How many connections are open.
    public var openConnectionCount: Int { recorder.read { $0.openCount } }

    /// Waits for the request with this number, counted from 1. It also waits for the body, unless the script starts
    /// before reading it.
    ///
    /// - Throws: `totalTimedOut` if the request has not arrived within `timeout`.
    @discardableResult
    public func request(_ number: Int, timeout: Duration = .seconds(30)) async throws -> Request {
        try await wait(for: "request \(number)", timeout: timeout) {
            recorder.read { records in
                guard number >= 1, number <= records.requests.count else { return nil }
                return records.requests[number - 1].isHeard ? records.requests[number - 1] : nil
            }
        }
    }

    /// Waits until `condition` holds. It is asked again whenever a request, a body or a connection comes or goes.
    ///
    /// ```swift
    /// try await server.wait { $0.openConnectionCount == 0 }
    /// ```
    ///
    /// - Throws: `totalTimedOut` if it does not hold within `timeout`.
    public func wait(timeout: Duration = .seconds(30), until condition: (FerryFaultyServer) -> Bool) async throws {
        _ = try await wait(for: "a condition", timeout: timeout) { condition(self) ? true : nil }
    }

    private func wait<Value>(for what: String, timeout: Duration, _ find: () -> Value?) async throws -> Value {
        let deadline: Uptime = Uptime.now.after(timeout)
        while true {
            let change: Promise<Void> = recorder.nextChange()
            let isLastLook: Bool = .now >= deadline
            if let value = find() { return value }
            if isLastLook {
                let seen: String = "requests: \(requests.count), connections: \(connectionCount)"
                throw FerryError(.totalTimedOut, "The server waited \(timeout.spelledOut) for \(what) (\(seen))")
            }
            try await change.value(until: deadline)
        }
    }
}
