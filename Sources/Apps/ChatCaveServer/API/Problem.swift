import FerryCore
import FerryJSON
import FerryServer
import FoundationEssentials

/// A refusal, with a sentence fit for the client (RFC 9457).
struct Problem: Error {
    static let notSignedIn: Problem = Problem(401, "Sign in first")
    static let wrongPassword: Problem = Problem(401, "The name or the password is wrong")
    static let notMember: Problem = Problem(403, "Only members may read or post a room's messages")
    static let noSuchRoom: Problem = Problem(404, "There is no such room")
    static let nameTaken: Problem = Problem(409, "That name is taken")

    let status: FerryStatus
    let detail: String
    var headers: FerryHeaders

    init(_ status: FerryStatus, _ detail: String, headers: FerryHeaders = [:]) {
        (self.status, self.detail, self.headers) = (status, detail, headers)
    }

    init(allowing methods: [FerryMethod]) {
        let list: String = methods.map(\.rawValue).joined(separator: ", ")
        self.init(405, "This path takes \(list)", headers: ["Allow": list])
    }

    var response: ServerResponse {
        let json: FerryJSONValue = [
            "type": "about:blank", "title": .string(status.reason),
            "status": .number(FerryJSONNumber(Int64(status.code))),
            "detail": .string(detail),
        ]
        return .api(status, Data(json.description.utf8), type: "application/problem+json", headers: headers)
    }
}
