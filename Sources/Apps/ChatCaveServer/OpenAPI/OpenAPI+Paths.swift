extension OpenAPI {
    private static let account: String = reference("Account")
    private static let room: String = reference("Room")
    private static let name = Field("name", text(Limits.nameLength))
    private static let newPassword = Field("new_password", text(Limits.passwordLength))
    private static let hash: String = text(matching: "[0-9a-f]{64}")
    private static let eventID: String = text(matching: "(0|[1-9][0-9]*)-[0-9a-f]+")
    private static let since: String = parameter("since", in: "query", id, "Only messages after this one; 0 for all")
    private static let idempotencyKey: String = parameter(
        "Idempotency-Key", in: "header", text(Limits.idempotencyKeyLength), "A retry with the same key is stored once")
    private static let seen: String = parameter(
        "ChatCave-Seen", in: "header",
        text(matching: "[1-9][0-9]* [0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]{3}Z"),
        "The id and timestamp of the client's newest message in this room; 412 if a restore has lost it")

    static let accountPaths: String = [
        path(
            "/users",
            operation("get", "listUsers", "Every account", gives: 200, array(account)),
            operation(
                "post", "signUp", "Sign up, and start a session", isPublic: true,
                body: [
                    name, Field("password", text(Limits.passwordLength)),
                    Field(
                        optional: "invite", string, "An invitation's code; required if GET /server has signup: invite"),
                ], form: "user", gives: 201, account, refusals: [409])),
        path(
            "/account",
            operation("get", "getAccount", "The signed-in account", gives: 200, account),
            operation(
                "put", "signIn", "Sign in, and start a session", isPublic: true,
                body: [Field("name", string), Field("password", string)], form: "user", gives: 201, account,
                refusals: [401]),
            operation("delete", "signOut", "End the session; the account stays", gives: 200, empty)),
        path(
            "/account/password",
            operation(
                "put", "changePassword",
                "Change the password, and end the other sessions; 403 if the current one is wrong",
                body: [Field("password", string), newPassword], gives: 200, empty)),
        path(
            "/account/reset",
            operation(
                "put", "resetPassword", "Set a password with a reset code, end all sessions, and start one",
                isPublic: true,
                body: [Field("code", string), newPassword], gives: 201, account)),
        path(
            "/server",
            operation(
                "get", "getServer", "What a client needs to know before it signs in", isPublic: true, gives: 200,
                object([
                    Field("signup", choice("open", "invite")),
                    Field(
                        optional: "web_push_key", string,
                        "The applicationServerKey, in base64url; absent if Web Push is off"),
                ]))),
        path(
            "/healthz",
            operation(
                "get", "getHealth", "Whether the database accepts reads and writes", isPublic: true, gives: 200,
                object([Field("status", string)]))),
    ].joined(separator: ",\n")

    static let administrationPaths: String = [
        path(
            "/invites",
            operation(
                "get", "listInvitations", "The open invitations; administrators only", gives: 200,
                array(reference("Invitation")), refusals: [403]),
            operation(
                "post", "invite", "Make an invitation, which works once; administrators only",
                body: [
                    Field(optional: "admin", boolean, "Whether it makes an administrator"),
                    Field(
                        optional: "expires_in", integer(from: 1, to: Limits.invitationSeconds.upperBound),
                        "In seconds; \(Limits.defaultInvitationSeconds) by default"),
                ], gives: 201, reference("NewInvitation"))),
        path(
            "/invites/{invite}", parameters: hash,
            operation(
                "delete", "revokeInvitation", "Revoke an invitation; administrators only", gives: 200, empty,
                refusals: [404])),
        path(
            "/users/{user}",
            operation(
                "delete", "removeUser", "Remove an account, whose messages stay; administrators only", gives: 200,
                empty,
                refusals: [404, 409])),
        path(
            "/users/{user}/admin",
            operation(
                "put", "promote", "Make an administrator; administrators only", gives: 200, account, refusals: [404]),
            operation(
                "delete", "demote", "Demote an administrator; administrators only", gives: 200, account,
                refusals: [404, 409])),
        path(
            "/users/{user}/reset",
            operation(
                "post", "issueReset", "Make a code that sets the account's password once; administrators only",
                gives: 201,
                reference("Reset"), refusals: [404])),
    ].joined(separator: ",\n")

    static let roomPaths: String = [
        path(
            "/rooms",
            operation("get", "listRooms", "Every public room, and the caller's private ones", gives: 200, array(room)),
            operation(
                "post", "createRoom", "Create a room and join it; Location has its URL", parameters: [idempotencyKey],
                body: [name, Field(optional: "private", boolean)], form: "room", gives: 201, room, refusals: [409])),
        path(
            "/direct/{user}",
            operation(
                "put", "openDirectRoom", "The direct room of the caller and this chatter, created if necessary",
                gives: 201, room, refusals: [404, 422])),
        path(
            "/rooms/{id}",
            operation("get", "getRoom", "One room", gives: 200, room, refusals: [404]),
            operation(
                "delete", "deleteRoom",
                "Delete a room; its creator while a member, or an administrator once the creator's account is removed",
                gives: 200, empty, refusals: [404])),
        path(
            "/rooms/{id}/chatters",
            operation(
                "get", "listChatters", "A room's members", gives: 200, array(reference("Chatter")), refusals: [404])),
        path(
            "/rooms/{id}/chatters/{user}",
            operation(
                "put", "join", "Join a public room, or add a chatter to one's private room", gives: 201, room,
                refusals: [404]),
            operation(
                "delete", "leave", "Leave, or as the room's creator or an administrator remove a member", gives: 200,
                room,
                refusals: [404])),
        path(
            "/rooms/{id}/read",
            operation(
                "put", "markRead", "Set the caller's read mark; members only", parameters: [seen],
                body: [
                    Field("id", id, "The last message that has been read; 0 for none"),
                    Field(optional: "only_forward", boolean, "Never move the mark back"),
                ], gives: 200, room, refusals: [404, 412])),
    ].joined(separator: ",\n")

    static let messagePaths: String = [
        path(
            "/rooms/{id}/messages",
            operation(
                "get", "listMessages", "Messages, oldest first; members only. A Link header names the next page",
                parameters: [
                    since, parameter("before", in: "query", id, "Only messages before this one"),
                    parameter(
                        "limit", in: "query", integer(from: 1),
                        "The page size. A page starts after since; without since, it has the newest messages"),
                    seen,
                ], gives: 200, array(reference("Message")), refusals: [403, 404, 412]),
            operation(
                "post", "postMessage", "Post; members only. Answered once the message is on disk",
                parameters: [idempotencyKey, seen], body: [Field("text", text(Limits.textLength))], form: "message",
                gives: 201, reference("Message"), refusals: [404, 412])),
        path(
            "/rooms/{id}/messages/{message}",
            operation(
                "delete", "deleteMessage", "Erase a chat message's text; its author and administrators only",
                parameters: [seen], gives: 200, reference("Message"), refusals: [404, 412])),
        path(
            "/search",
            operation(
                "get", "search", "Messages of the caller's rooms, newest first. A Link header names the next page",
                parameters: [
                    parameter(
                        "q", in: "query", text(Limits.searchLength), "Whole words, all of which must occur",
                        isRequired: true),
                    parameter("room", in: "query", id, "Only this room, which the caller must be in"),
                    parameter(
                        "limit", in: "query", integer(from: 1),
                        "\(Limits.defaultSearchResults) by default; capped at \(Limits.searchResults)"),
                    parameter("cursor", in: "query", integer(from: 1), "From the Link header"),
                ], gives: 200, array(reference("MessageInRoom")), refusals: [403, 404])),
    ].joined(separator: ",\n")

    static let eventPaths: String = [
        path(
            "/rooms/{id}/events",
            operation(
                "get", "followMessages",
                "Server-sent events of one room, each a Message: unnamed if new, or named deleted; members only",
                parameters: [since, parameter("Last-Event-ID", in: "header", id, "Takes the place of since"), seen],
                gives: 200, string, type: "text/event-stream", refusals: [403, 404, 412])),
        path(
            "/events",
            operation(
                "get", "followEvents",
                """
                Server-sent events of all the caller's rooms. Unnamed events (new messages) and deleted events \
                carry a MessageInRoom, read carries room and id, room carries room, ready means that the stream has \
                caught up, and reset carries a reason: restored or expired
                """,
                parameters: [
                    parameter("since", in: "query", eventID, "Resume after the event with this id"),
                    parameter("Last-Event-ID", in: "header", eventID, "Takes the place of since"),
                    parameter("follow", in: "query", boolean, "If false, the stream ends after ready"),
                    parameter(
                        "presence", in: "query", boolean, "If false, pushes are still sent while the stream is open"),
                ], gives: 200, string, type: "text/event-stream")),
    ].joined(separator: ",\n")

    static let pushPaths: String = [
        path(
            "/devices/{token}",
            parameters:
                #"{"type": "string", "pattern": "^([0-9a-fA-F]{2})+$", "maxLength": \#(Limits.deviceTokenLength.upperBound)}"#,
            operation(
                "put", "registerDevice", "Register for APNs pushes, sent while the caller has no stream open",
                gives: 201, empty,
                refusals: [404, 422]),
            operation(
                "delete", "unregisterDevice", "Stop APNs pushes to one of your devices", gives: 200, empty,
                refusals: [404])),
        path(
            "/subscriptions",
            operation(
                "put", "subscribe",
                "Register for Web Push, as for APNs. The body is PushSubscription.toJSON()",
                body: [
                    Field("endpoint", text(Limits.endpointLength)),
                    Field("keys", object([Field("p256dh", string), Field("auth", string)])),
                ], gives: 201, object([Field("id", hash)]), refusals: [404])),
        path(
            "/subscriptions/{subscription}", parameters: hash,
            operation(
                "delete", "unsubscribe", "Delete one of your Web Push subscriptions", gives: 200, empty, refusals: [404]
            )),
    ].joined(separator: ",\n")
}
