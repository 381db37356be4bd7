import Ferry
import Foundation

struct Note: Codable {
    let tag: String
    let text: String
}

/// The body with which the service refuses a request.
struct NotesError: Error, Codable {
    let code: String
    let message: String
}

/// A client of a notes service. Its calls throw `NotesError` if the service refuses, and else `FerryError`.
struct NotesAPI {
    private struct Grant: Decodable { let accessToken: String }

    private let base: URL
    private let session: FerrySession

    init(base: URL, accessToken: String, refreshToken: String) {
        // A 401 runs the closure once, however many requests met it. They are then sent again with its token.
        let token: FerryBearerToken = FerryBearerToken(for: base, token: accessToken) {
            let request: FerryRequest = FerryRequest(
                url: base.appending(path: "token"), method: .post, body: try .json(["refreshToken": refreshToken]))
            let grant: Grant = try await Self.send(request, on: .shared)
            return grant.accessToken
        }
        var configuration: FerrySession.Configuration = FerrySession.Configuration()
        configuration.headers["Accept"] = "application/json"
        configuration.bearerTokens = [token]
        self.base = base
        session = FerrySession(configuration: configuration)
    }

    func notes(tagged tag: String) async throws -> [Note] {
        try await Self.send(FerryRequest(url: base.appending(path: "notes"), query: ["tag": tag]), on: session)
    }

    func add(_ note: Note) async throws -> Note {
        let request: FerryRequest = FerryRequest(
            url: base.appending(path: "notes"), method: .post, body: try .json(note))
        return try await Self.send(request, on: session)
    }

    private static func send<Reply: Decodable>(_ request: FerryRequest, on session: FerrySession) async throws -> Reply
    {
        let response: FerryResponse<Data> = try await session.data(for: request)
        if let refusal = try? response.decode(NotesError.self, accepting: 400..<600) { throw refusal }
        // For any other failure, such as a gateway's error page, this throws `unacceptableStatus`.
        return try response.decode()
    }
}
