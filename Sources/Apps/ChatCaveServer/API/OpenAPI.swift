import FoundationEssentials

/// The description at `/openapi.json`.
enum OpenAPI {
    static let document: Data = Data(
        """
        {
        "openapi": "3.0.3",
        "info": {"title": "ChatCave", "version": "1", "description": "A small chat service. HEAD goes wherever GET does."},
        "security": [{"password": []}, {"session": []}],
        "paths": {\(accountPaths), \(roomPaths), \(messagePaths)},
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
        (403, "The caller may not do this, or another site's page asked for it"), (404, "An id is unknown"),
        (409, "The name is taken"), (413, "The body is over \(Limits.bodyBytes) bytes"),
        (422, "A field is missing or unacceptable"), (429, "There were too many tries; see Retry-After"),
        (503, "The server is overloaded or its database unavailable; a change may have been made"),
    ]

    private static let accountPaths: String = """
        "/users": {"post": {\(named("signUp", "Sign up, and start a session")), "security": [],
          \(body("user", ["name": name, "password": text(Limits.passwordLength)])),
          \(responses(201, reference("Chatter"), [403, 409, 413, 422]))}},
        "/account": {
          "get": {\(named("getAccount", "The signed-in chatter")), \(responses(200, reference("Chatter"), [401]))},
          "put": {\(named("signIn", "Sign in, and start a session")), "security": [],
            \(body("user", ["name": string, "password": string])),
            \(responses(201, reference("Chatter"), [401, 403, 413, 422]))},
          "delete": {\(named("signOut", "End the session; the account stays")), \(responses(200, empty, [401, 403]))}},
        "/devices/{token}": {
          "parameters": [{"name": "token", "in": "path", "required": true, "schema":
            {"type": "string", "pattern": "^([0-9a-fA-F]{2})+$", "maxLength": \(Limits.deviceTokenLength.upperBound)}}],
          "put": {\(named("registerDevice", "Have messages pushed to this device while away")),
            \(responses(201, empty, [401, 403, 404, 422]))},
          "delete": {\(named("unregisterDevice", "Stop that")), \(responses(200, empty, [401, 403, 404]))}},
        "/healthz": {"get": {\(named("getHealth", "Whether the database answers")), "security": [],
          \(responses(200, object(["status": string]), []))}}
        """

    private static let roomPaths: String = """
        "/rooms": {
          "get": {\(named("listRooms", "Every room")), \(responses(200, array(of: "Room"), [401]))},
          "post": {\(named("createRoom", "Create a room, and join it")), "parameters": [\(idempotencyKey)],
            \(body("room", ["name": name])), \(responses(201, reference("Room"), [401, 403, 409, 413, 422]))}},
        "/rooms/{id}": {"parameters": [\(pathID("id"))],
          "get": {\(named("getRoom", "One room")), \(responses(200, reference("Room"), [401, 404]))},
          "delete": {\(named("deleteRoom", "Delete a room; its creator only")),
            \(responses(200, empty, [401, 403, 404]))}},
        "/rooms/{id}/chatters": {"parameters": [\(pathID("id"))],
          "get": {\(named("listChatters", "A room's members")), \(responses(200, array(of: "Chatter"), [401, 404]))}},
        "/rooms/{id}/chatters/{user}": {"parameters": [\(pathID("id")), \(pathID("user"))],
          "put": {\(named("join", "Join; oneself only")), \(responses(201, reference("Room"), [401, 403, 404]))},
          "delete": {\(named("leave", "Leave; oneself only")), \(responses(200, reference("Room"), [401, 403, 404]))}}
        """

    private static let messagePaths: String = """
        "/rooms/{id}/messages": {"parameters": [\(pathID("id"))],
          "get": {\(named("listMessages", "Messages, oldest first; members only. A Link header names the next page")),
            "parameters": [\(since), \(parameter("before", in: "query", id, "Only messages before this one")),
              \(parameter("limit", in: "query", count, "The first so many after since, or else the newest"))],
            \(responses(200, array(of: "Message"), [401, 403, 404]))},
          "post": {\(named("postMessage", "Post; members only. Answered once the message is on disk")),
            "parameters": [\(idempotencyKey)], \(body("message", ["text": text(Limits.textLength)])),
            \(responses(201, reference("Message"), [401, 403, 404, 413, 422]))}},
        "/rooms/{id}/events": {"parameters": [\(pathID("id"))],
          "get": {\(named("followMessages", "A server-sent event for each message; members only")),
            "parameters": [\(since), \(parameter("Last-Event-ID", in: "header", id, "Takes the place of since"))],
            \(responses(200, string, type: "text/event-stream", [401, 403, 404]))}}
        """

    private static let schemas: String = """
        "Chatter": \(object(["id": id, "name": string])),
        "Room": \(object(["id": id, "name": string, "creator": id, "chatters": array(of: "Chatter")])),
        "Message": \(object(["id": id, "type": kind, "text": string, "author": string, "timestamp": time])),
        "Problem": \(object(["type": string, "title": string, "status": count, "detail": string]))
        """

    private static let string: String = #"{"type": "string"}"#
    private static let empty: String = #"{"type": "object"}"#
    private static let count: String = #"{"type": "integer", "format": "int64", "minimum": 1}"#
    private static let id: String = #"{"type": "string", "pattern": "^(0|[1-9][0-9]*)$", "example": "1"}"#
    private static let kind: String = #"{"type": "string", "enum": ["chat", "join", "leave"]}"#
    private static let time: String = #"{"type": "string", "format": "date-time"}"#
    private static let name: String = text(Limits.nameLength)
    private static let since: String = parameter("since", in: "query", id, "Only messages after this one; 0 for all")
    private static let idempotencyKey: String = parameter(
        "Idempotency-Key", in: "header", text(Limits.idempotencyKeyLength), "A retry with the same key is stored once")

    private static func named(_ identifier: String, _ summary: String) -> String {
        #""operationId": "\#(identifier)", "summary": "\#(summary)""#
    }

    private static func text(_ length: ClosedRange<Int>) -> String {
        #"{"type": "string", "minLength": \#(length.lowerBound), "maxLength": \#(length.upperBound)}"#
    }

    private static func reference(_ schema: String) -> String { ##"{"$ref": "#/components/schemas/\##(schema)"}"## }

    private static func array(of schema: String) -> String { #"{"type": "array", "items": \#(reference(schema))}"# }

    /// - Parameter model: What a form nests the names in.
    private static func object(_ fields: KeyValuePairs<String, String>, in model: String? = nil) -> String {
        let names: [String] = fields.map { field in "\"\(model.map { "\($0)[\(field.key)]" } ?? field.key)\"" }
        let properties: String = zip(names, fields).map { "\($0): \($1.value)" }.joined(separator: ", ")
        return #"{"type": "object", "required": [\#(names.joined(separator: ", "))], "properties": {\#(properties)}}"#
    }

    private static func pathID(_ name: String) -> String {
        #"{"name": "\#(name)", "in": "path", "required": true, "schema": \#(id)}"#
    }

    private static func parameter(_ name: String, in place: String, _ schema: String, _ meaning: String) -> String {
        #"{"name": "\#(name)", "in": "\#(place)", "description": "\#(meaning)", "schema": \#(schema)}"#
    }

    private static func body(_ model: String, _ fields: KeyValuePairs<String, String>) -> String {
        """
        "requestBody": {"required": true, "content": {"application/json": {"schema": \(object(fields))}, \
        "application/x-www-form-urlencoded": {"schema": \(object(fields, in: model))}}}
        """
    }

    private static func responses(_ status: Int, _ schema: String, type: String = "application/json", _ refusals: [Int])
        -> String
    {
        let success: String = #""\#(status)": {"description": "Done", "content": {"\#(type)": {"schema": \#(schema)}}}"#
        let others: [String] = (refusals + [400, 429, 503]).sorted().map {
            ##""\##($0)": {"$ref": "#/components/responses/\##($0)"}"##
        }
        return #""responses": {\#(([success] + others).joined(separator: ", "))}"#
    }

    private static func problemResponse(_ problem: (status: Int, meaning: String)) -> String {
        """
        "\(problem.status)": {"description": "\(problem.meaning)", \
        "content": {"application/problem+json": {"schema": \(reference("Problem"))}}}
        """
    }
}
