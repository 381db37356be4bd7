import FoundationEssentials

/// The description at `/openapi.json`.
enum OpenAPI {
    static let document = Data(
        """
        {
        "openapi": "3.0.3",
        "info": {"title": "ChatCave", "version": "2", "description": "A small chat service. Every GET route also accepts HEAD. To non-members, a private room is 404 on every route."},
        "security": [{"password": []}, {"session": []}],
        "paths": {\([accountPaths, administrationPaths, roomPaths, messagePaths, eventPaths, pushPaths].joined(separator: ",\n"))},
        "components": {
        "securitySchemes": {
          "password": {"type": "http", "scheme": "basic"},
          "session": {"type": "apiKey", "in": "cookie", "name": "\(SessionCookie.name)",
            "description": "Set by signing up or in. A change also needs the header X-Requested-With: ChatCave."}
        },
        "responses": {\(problems.map(problemResponse).joined(separator: ",\n"))},
        "schemas": {\(schemas)}
        }
        }

        """.utf8)

    private static let problems: [(status: Int, meaning: String)] = [
        (400, "The request is malformed"), (401, "The password or the session is missing or wrong"),
        (403, "The caller may not do this, a code is not valid, or another site's page asked for it"),
        (404, "An id is unknown"), (409, "The name is taken, or the change would remove the last administrator"),
        (412, "The room lacks the message in ChatCave-Seen, since the server has been restored from a backup"),
        (413, "The body is over \(Limits.bodyBytes) bytes"), (422, "A field is missing or unacceptable"),
        (429, "There were too many tries or posts; see Retry-After"),
        (503, "The server is overloaded or its database unavailable; a change may have been made"),
    ]

    private static let messageFields: [Field] = [
        Field("id", id, "Sequential within the room, starting at 1"),
        Field("type", choice("chat", "join", "leave")), Field("text", string),
        Field("author", string, "A name. For join and leave, the member who joined or left"), Field("timestamp", time),
        Field(optional: "mentions", array(id), "The ids of the members that it mentions; absent if none"),
        Field(optional: "deleted", boolean, "True, with an empty text, once it is deleted; else absent"),
    ]

    private static let invitationFields: [Field] = [
        Field("id", string, "For revoking it. It is not the code"), Field("admin", boolean), Field("expires", time),
        Field(optional: "issuer", id, "Absent if it was made on the server's host"),
    ]

    private static let codeFields: [Field] = [
        Field("code", string, "Returned only in this response"),
        Field("link", string, "Opens the web app with the code"),
    ]

    private static let schemas: String = """
        "Chatter": \(object([Field("id", id), Field("name", string)])),
        "Account": \(object([
            Field("id", id), Field("name", string), Field(optional: "admin", boolean, "True for an administrator; otherwise absent"),
        ])),
        "Room": \(object([
            Field("id", id), Field("name", string, "For a direct room, the other chatter's"), Field("creator", id),
            Field("chatters", array(reference("Chatter"))), Field("private", boolean),
            Field("direct", boolean, "A direct room is also private"),
            Field("unread", integer(from: 0), "Others' chat messages after last_read that are not deleted"),
            Field("mentions", integer(from: 0), "Unread messages that mention the caller, up to \(Limits.countedMentions)"),
            Field(optional: "last_read", id, "The caller's read mark; only for a member"),
            Field(optional: "last_message", id, "The newest message that the counts include; only for a member"),
        ])),
        "Message": \(object(messageFields)),
        "MessageInRoom": \(object(messageFields + [Field("room", id)])),
        "Invitation": \(object(invitationFields)),
        "NewInvitation": \(object(invitationFields + codeFields)),
        "Reset": \(object([Field("expires", time)] + codeFields)),
        "Problem": \(object([
            Field("type", string), Field("title", string), Field("status", integer(from: 1)), Field("detail", string),
        ]))
        """

    private static func problemResponse(_ problem: (status: Int, meaning: String)) -> String {
        """
        "\(problem.status)": {"description": "\(problem.meaning)", \
        "content": {"application/problem+json": {"schema": \(reference("Problem"))}}}
        """
    }
}
