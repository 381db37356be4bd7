import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// A transport that answers as a test tells it to, without a socket.
///
/// ```swift
/// let stub = FerryStubTransport()
/// stub.on("/notes", .fail(.connectionLost), .reply("[]"))
/// configuration.transport = stub
/// let notes = try await NotesClient(session: FerrySession(configuration: configuration)).list()
/// #expect(stub.requests.count == 2)
/// ```
///
/// It accepts any configuration, so the one that an app ships can be tested as it is. Redirects, cookies, retries and
/// the session's other layers run above it as usual. A request without a reply gets 404.
public final class FerryStubTransport: FerryTransport {
    /// A request as the session handed it over.
    public struct Request: Sendable {
        /// The URL.
        public let url: URL
        /// The method.
        public let method: FerryMethod
        /// The header fields, with those that the session added.
        public let headers: FerryHeaders
        /// The whole body.
        public let body: Data
        /// The fields that followed the body.
        public let trailers: FerryHeaders

        /// The body as UTF-8 text.
        public var text: String { String(decoding: body, as: UTF8.self) }
    }

    private typealias Chooser = @Sendable (Request) async throws -> Reply

    private struct State {
        /// The last of each list is never used up.
        var choosers: [String: ArraySlice<Chooser>] = [:]
        var requests: [Request] = []
        var observers = Observers()
    }

    private static let maximumBodyBytes: Int = 256 << 20

    private let state = Mutex<State>(State())

    /// Makes a stub without replies.
    public init() {}

    /// The requests so far, in order.
    public var requests: [Request] { state.withLock { $0.requests } }

    /// Sets the replies for `place`. They are used in order, and the last one repeats.
    ///
    /// `place` is a URL such as "https://example.com/notes", a path on any host, or "*" for all other requests. The
    /// query is ignored.
    public func on(_ place: String, _ first: Reply, _ later: Reply...) {
        let choosers: [Chooser] = ([first] + later).map { reply in { @Sendable _ in reply } }
        state.withLock { $0.choosers[Self.key(for: place)] = choosers[...] }
    }

    /// Calls `choose` for the reply to each request for `place`. If it throws, so does the request.
    public func on(_ place: String, choose: @escaping @Sendable (Request) async throws -> Reply) {
        state.withLock { $0.choosers[Self.key(for: place)] = [choose] }
    }

    /// Waits for the request of this number, counted from 1.
    ///
    /// - Throws: `totalTimedOut` if it has not come within `timeout`.
    @discardableResult
    public func request(_ number: Int, timeout: Duration = .seconds(30)) async throws -> Request {
        try await withTimeLimit(timeout, for: "request \(number)") { [self] in
            while true {
                let (requests, change): ([Request], Promise<Void>) = state.withLock {
                    ($0.requests, $0.observers.add())
                }
                if number >= 1, number <= requests.count { return requests[number - 1] }
                try await change.value()
            }
        }
    }

    /// Reads the request's body, up to 256 MiB, records the request and returns its reply.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try Task.checkCancellation()
        // It makes no connection, so it honours every setting.
        _ = request.connectionSettings
        let target: RequestTarget = try request.target ?? RequestTarget(url: request.url)
        let body: Data = try await request.body?.collect(upTo: Self.maximumBodyBytes) ?? Data()
        request.load?.noteSent(Int64(body.count), of: Int64(body.count))
        let trailers: FerryHeaders = try await request.trailers?() ?? FerryHeaders()
        let record = Request(
            url: request.url, method: request.method, headers: request.headers, body: body, trailers: trailers)
        let places: [String] = ["\(target.origin)\(target.path)", String(target.path), "*"]
        let (choose, observers): (Chooser?, Observers) = state.withLock { state in
            state.requests.append(record)
            guard let place = places.first(where: { state.choosers[$0] != nil }), let list = state.choosers[place]
            else { return (nil, state.observers.take()) }
            if list.count > 1 { state.choosers[place] = list.dropFirst() }
            return (list.first, state.observers.take())
        }
        observers.notify()
        let reply: Reply = try await choose?(record) ?? .reply("The stub has no reply for \(request)", status: 404)
        return try await reply.play(request)
    }

    private static func key(for place: String) -> String {
        guard let url = URL(lenient: place.utf8), place != "*" else { return place }
        guard let target = try? RequestTarget(url: url) else { return url.path(percentEncoded: true) }
        return "\(target.origin)\(target.path)"
    }
}
