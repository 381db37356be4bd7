import FerryCore
import FerryJSON
import FerryServer
import FoundationEssentials

/// An error response, with a message that is safe to show to the client (RFC 9457).
struct Problem: Error {
    static let notSignedIn = Problem(401, "Sign in first")
    static let wrongPassword = Problem(401, "The name or the password is wrong")
    static let notAdmin = Problem(403, "Only administrators may do that")
    static let noSuchRoom = Problem(404, "There is no such room")
    static let noSuchChatter = Problem(404, "There is no such chatter")
    static let noSuchMessage = Problem(404, "The room has no message with that id")
    static let nameTaken = Problem(409, "That name is taken")

    /// The error for a non-member. A private room must appear not to exist.
    static func outsider(ofPrivateRoom isPrivate: Bool) -> Problem {
        isPrivate ? noSuchRoom : Problem(403, "Only members may read or post a room's messages; join it first")
    }

    let status: FerryStatus
    let detail: String
    var headers: FerryHeaders

    init(_ status: FerryStatus, _ detail: String, headers: FerryHeaders = [:]) {
        self.status = status
        self.detail = detail
        self.headers = headers
    }

    init(allowing methods: [FerryMethod]) {
        let list: String = methods.map(\.rawValue).joined(separator: ", ")
        self.init(405, "This path takes \(list)", headers: ["Allow": list])
    }

    var response: ServerResponse {
        let json: FerryJSONValue = [
            "type": "about:blank", "title": .string(status.reason),
            "status": .count(status.code),
            "detail": .string(detail),
        ]
        return .api(status, Data(json.description.utf8), type: "application/problem+json", headers: headers)
    }
}
