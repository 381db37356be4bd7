import Ferry
import FerryPlatform
import Synchronization

/// A session that is bound to one server, and throws the service's errors.
struct Channel: Sendable {
    let api: FerryBaseURL
    let session: FerrySession
    /// Nil on the channel that performs the password change itself.
    var passwordChange: PasswordChange?
    let recognition = ServerRecognition()
    var scope = LoginScope()

    @discardableResult
    func send(_ call: FerryRequest) async throws -> FerryResponse<Data> {
        try await scope.run {
            try await passwordChange?.waitUntilDone()
            var request: FerryRequest = call
            // Even if the last attempt is rejected, an earlier one whose response was lost may have taken effect.
            let isInDoubt = Atomic<Bool>(false)
            var policy: FerryRetryPolicy = request.retryPolicy ?? session.configuration.retryPolicy
            policy.hook = { [hook = policy.hook] retry in
                if retry.leavesDoubt { isInDoubt.store(true, ordering: .relaxed) }
                return try await hook?(retry) ?? true
            }
            request.retryPolicy = policy
            do {
                return try await session.data(for: request).validated()
            } catch {
                throw ChatCaveError.translating(
                    error, isReading: call.method == .get, isInDoubt: isInDoubt.load(ordering: .relaxed))
            }
        }
    }

    func fetch<Value: Decodable>(_ call: FerryRequest) async throws -> Value { try decode(try await send(call)) }

    /// Some messages, and whether the server has more in the direction of `relation`.
    func page(_ call: FerryRequest, towards relation: String) async throws -> MessagePage {
        let response: FerryResponse<Data> = try await send(call)
        let messages: [Message] = try decode(response)
        return MessagePage(messages: messages, hasMore: !messages.isEmpty && response.link(relation) != nil)
    }

    func decode<Value: Decodable>(_ response: FerryResponse<Data>) throws -> Value {
        do {
            let value: Value = try response.decode()
            recognition.confirm()
            return value
        } catch {
            throw ChatCaveError.translating(error, isReading: response.originalRequest.method == .get)
        }
    }

    /// A page of the messages after `id`, without any that the server repeats.
    func messages(
        in room: Chatroom.ID, after id: Message.ID, seen: MessageMark? = nil, limit: Int = 500, mayRepeat: Bool = true
    ) async throws -> MessagePage {
        let call: FerryRequest = try api.call(
            .get, "rooms/\(room)/messages?since=\(id)&limit=\(limit)", seen: seen, mayRepeat: mayRepeat)
        let page: MessagePage = try await page(call, towards: "next")
        let fresh: [Message] = page.messages.filter { $0.comes(after: id) }
        return MessagePage(messages: fresh, hasMore: page.hasMore && !fresh.isEmpty)
    }

    /// Nil if the room has no such message. The API has no route for one, so this asks for a page of one.
    func message(_ id: Message.ID, in room: Chatroom.ID, mayRepeat: Bool = true) async throws -> Message? {
        guard let number = UInt64(id), number > 0 else { return nil }
        return try await messages(in: room, after: String(number - 1), limit: 1, mayRepeat: mayRepeat)
            .messages.first { $0.id == id }
    }

    /// Reads a room backwards, a page at a time, to its newest message that `matches`. Nil if none does.
    func newestMessage(in room: Chatroom.ID, where matches: (Message) -> Bool) async throws -> Message? {
        var before: Message.ID?
        while true {
            let call: FerryRequest = try api.call(
                .get, "rooms/\(room)/messages", query: ["limit": before == nil ? 50 : 500, "before": before],
                mayRepeat: false)
            let page: MessagePage = try await page(call, towards: "prev")
            if let found = page.messages.last(where: matches) { return found }
            guard page.hasMore, let first = page.messages.first else { return nil }
            if let before, first.id == before || first.comes(after: before) {
                throw ChatCaveError(
                    .unexpectedReply, "The server returned a page of history that is not older than the previous one")
            }
            before = first.id
        }
    }

    /// Opens a stream of server-sent events. Unlike the other calls, it throws Ferry's errors.
    func events(_ path: FerryBaseURL.Path, after id: String?, seen: MessageMark? = nil) async throws
        -> FerryResponse<FerryBody.Events>
    {
        var request: FerryRequest = try api.call(.get, path, seen: seen, mayRepeat: false)
        request.headers["Accept"] = nil
        request.headers["Last-Event-ID"] = id
        request.timeouts.total = FerryTimeouts.never
        return try await scope.run { [request] in
            try await passwordChange?.waitUntilDone()
            return try await session.events(for: request)
        }
    }

    /// Whether a feed should wait and retry. If something else answers in place of a known server, such as a captive
    /// portal, that also counts as an outage.
    func isOutage(_ error: ChatCaveError) -> Bool {
        let cause: FerryError.Code? = (error.cause as? FerryError)?.code
        let isImpostor: Bool =
            error.code == .unexpectedReply || cause == .certificateUntrusted || cause == .certificateWrongHost
        return error.isTemporary || (isImpostor && recognition.isConfirmed)
    }

    func wait(for duration: Duration) async throws {
        try await scope.run { try await session.configuration.clock.sleep(for: duration) }
    }
}

func translatingErrors<Value>(_ work: () async throws -> Value) async throws -> Value {
    do { return try await work() } catch { throw ChatCaveError.translating(error, isReading: false) }
}

extension FerryRetry {
    /// Whether the server may have acted on the failed attempt.
    fileprivate var leavesDoubt: Bool {
        switch outcome {
        case .success(let response): response.status.code >= 500
        case .failure(let error): error.mayHaveReachedServer
        }
    }
}

extension Message {
    /// Whether this message is later than `other`. Non-numeric ids cannot be ordered, so any different id counts.
    func comes(after other: Message.ID) -> Bool {
        guard let own = UInt64(id), let other = UInt64(other) else { return id != other }
        return own > other
    }
}
