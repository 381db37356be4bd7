import Ferry
import FerryPlatform

extension FerryBaseURL {
    /// The request for one of the server's routes.
    ///
    /// - Parameters:
    ///   - key: Lets the server tell a repeated request from a new one.
    ///   - seen: Makes the server refuse the request if a restore has removed this message.
    func call(
        _ method: FerryMethod, _ path: Path, query: KeyValuePairs<String, (any LosslessStringConvertible)?> = [:],
        fields: [String: String]? = nil, key: UUID? = nil, seen: MessageMark? = nil, mayRepeat: Bool = true
    ) throws -> FerryRequest {
        guard var request = try? request(method, path, query: query, headers: ["Accept": "application/json"]) else {
            throw ChatCaveError(.notFound, "An id cannot be empty or consist only of dots")
        }
        request.body = try fields.map { try .json($0) }
        request.headers["Idempotency-Key"] = key?.uuidString
        request.headers["ChatCave-Seen"] = seen?.fieldValue
        // Retrying a deletion that had succeeded would report that the item does not exist.
        if !mayRepeat || method == .delete { request.retryPolicy = .never }
        return request
    }
}

extension FerryRequest {
    /// The request with a body whose fields are not all strings.
    func sending(_ fields: some Encodable & Sendable) throws -> FerryRequest {
        var request: FerryRequest = self
        request.body = try .json(fields)
        return request
    }
}
