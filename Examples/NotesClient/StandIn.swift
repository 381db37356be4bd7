import Ferry
import FerryTesting
import Foundation

/// Starts a loopback server that plays the notes service.
func startStandIn() async throws -> FerryFaultyServer {
    let notes: [Note] = [Note(tag: "c++ & swift", text: "Try the interop"), Note(tag: "home", text: "Water the fern")]
    let server = try await FerryFaultyServer()
    server.on("/token") { request in
        guard try JSONDecoder().decode([String: String].self, from: request.body) == ["refreshToken": "refresh"] else {
            return .reply(status: 400, body: try .json(NotesError(code: "signedOut", message: "Sign in again")))
        }
        return .reply(#"{"accessToken": "fresh", "expiresIn": 3600}"#)
    }
    server.on("/notes") { request in
        guard request.headers["Authorization"] == "Bearer fresh" else { return .reply(status: 401) }
        guard request.method == .post else {
            // Like most servers, it reads a plus in a query as a space.
            let target: URLComponents? = URLComponents(string: request.target.replacing("+", with: "%20"))
            let tag: String? = target?.queryItems?.first { $0.name == "tag" }?.value
            return .reply(body: try .json(notes.filter { $0.tag == tag }))
        }
        let note: Note = try JSONDecoder().decode(Note.self, from: request.body)
        guard !note.text.isEmpty else {
            return .reply(status: 422, body: try .json(NotesError(code: "emptyText", message: "A note needs text")))
        }
        return .reply(status: 201, body: try .json(note))
    }
    return server
}
