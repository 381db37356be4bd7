import Ferry
import FerryPlatform

/// One of the server's routes, with what is sent to it.
struct Endpoint: Sendable {
    private let method: FerryMethod
    private let path: [String]
    private let query: [URLQueryItem]
    private let fields: [String: String]?
    var headers: FerryHeaders = ["Accept": "application/json"]
    /// Whether the session's retry policy applies.
    var mayRepeat: Bool
    var isReading: Bool { method == .get }

    init(
        _ method: FerryMethod, _ path: String..., query: KeyValuePairs<String, String?> = [:],
        fields: [String: String]? = nil
    ) {
        (self.method, self.path, self.fields) = (method, path, fields)
        self.query = query.compactMap { name, value in value.map { URLQueryItem(name: name, value: $0) } }
        // The second try of a deletion that worked would be told that there is no such thing.
        mayRepeat = method != .delete
    }

    func request(on server: URL) throws -> FerryRequest {
        // These would name another route. Anything else is escaped.
        guard !path.contains(where: ["", ".", ".."].contains) else {
            throw ChatCaveError(.notFound, "Nothing has an id that is empty, or only dots")
        }
        var url: URL = path.reduce(server) { $0.appending(component: $1, directoryHint: .notDirectory) }
        if !query.isEmpty { url.append(queryItems: query) }
        var request: FerryRequest = FerryRequest(
            url: url, method: method, headers: headers, body: try fields.map { try .json($0) })
        if !mayRepeat { request.retryPolicy = .never }
        return request
    }
}
