import Ferry
import FerryPlatform

/// One iteration over a ``ChatEventFeed``. It executes a ``FollowPlan``, in which a poll is a stream that the server
/// ends as soon as the client has caught up.
final class EventFollower {
    private let feed: ChatEventFeed
    private let channel: Channel
    private var plan: FollowPlan
    private var lastID: String?
    /// The server time up to which messages have been delivered.
    private var time: Date?
    private var stream: FerryBody.Events.AsyncIterator?
    private var backfill: Backfill?
    /// The newest message of each room that the last backfill delivered.
    private var backfilled: [Chatroom.ID: Message.ID] = [:]
    private var pending: ArraySlice<ChatEvent> = []
    private var hasCaughtUp: Bool = false
    private var state: MessageFeed.Connection.State?
    private var failure: (any Error)?

    private var position: ChatEvent.Position? { lastID.map { ChatEvent.Position(id: $0, time: time) } }

    init(_ feed: ChatEventFeed) {
        self.feed = feed
        channel = feed.service.channel
        plan = FollowPlan(interval: feed.service.pollingInterval, knowsStart: feed.start != nil)
        lastID = feed.start?.id
        time = feed.start?.time
    }

    func next() async throws -> ChatEvent {
        if let failure { throw failure }
        do {
            while true {
                try Task.checkCancellation()
                try channel.scope.check()
                if let event = pending.popFirst() { return event }
                pending = []
                try await advance()
            }
        } catch {
            failure = error
            stream = nil
            throw error
        }
    }

    private func advance() async throws {
        do {
            guard stream == nil else { return try await readEvent() }
            if plan.wait > .zero { try await channel.wait(for: plan.wait) }
            if let backfill { try await advance(backfill) } else { try await openStream() }
        } catch {
            let wasOpen: Bool = stream.take() != nil
            try recover(from: error, streamWasOpen: wasOpen)
        }
    }

    /// Plans what follows a failure, or throws if waiting would not help.
    private func recover(from cause: any Error, streamWasOpen: Bool) throws {
        let error: any Error =
            cause is DecodingError
            ? ChatCaveError(.unexpectedReply, "The server sent a malformed event", cause: cause)
            : ChatCaveError.translating(cause, isReading: true)
        // After `notSignedIn` the app has just declined to sign in, and a poll would ask it again.
        guard let error = error as? ChatCaveError, error.code != .notSignedIn else { throw error }
        if plan.step == .listen {
            // A proxy that buffers the stream blocks even the server's heartbeat, which shows as an idle timeout.
            let isBreak: Bool = (cause as? FerryError).map { $0.isOutage && $0.code != .idleTimedOut } ?? false
            return plan.streamEnded(worked: streamWasOpen && isBreak)
        }
        guard channel.isOutage(error) else { throw error }
        report(.offline, failure: error)
        plan.pollFailed(jitter: .random(in: 0...1))
    }

    private func openStream() async throws {
        let isListening: Bool = plan.step == .listen
        let response: FerryResponse<FerryBody.Events> = try await channel.events(
            "events?follow=\(isListening)&presence=\(feed.isPresent)", after: lastID)
        channel.recognition.confirm()
        // Use the response's `Date` until a message provides a better time. It is truncated to the second and taken
        // after the stream's start was fixed, so subtract a margin: repeating a message is better than missing one.
        if lastID == nil { time = (response.headers["Date"].flatMap(WireTime.init(httpDate:))?.date ?? Date()) - 1 }
        stream = response.body.makeAsyncIterator()
        if isListening {
            report(.live)
        } else if plan.isInFallback || state == .offline {
            report(.polling)
        }
    }

    private func readEvent() async throws {
        guard let wire = try await stream?.next() else {
            guard plan.step == .listen else {
                throw ChatCaveError(.unavailable, "The server closed the event stream early")
            }
            stream = nil
            return plan.streamEnded(worked: true)
        }
        let event = try ChatEvent(wire: wire)
        guard let id = wire.id else { throw ChatCaveError(.unexpectedReply, "The server sent an event without an id") }
        switch event.kind {
        case .restored, .expired: reset(by: event, to: id)
        case .ready:
            let isNews: Bool = !hasCaughtUp || id != lastID
            hasCaughtUp = true
            lastID = id
            if isNews { emit(event) }
            guard plan.step == .poll else { return }
            // Reading to the end lets the connection be used again.
            _ = try await stream?.next()
            stream = nil
            plan.pollSucceeded(hasMore: false)
        case .message:
            lastID = id
            guard let message = event.message, let room = event.roomID,
                backfilled[room].map(message.comes) ?? true
            else { return }
            time = message.timestamp
            emit(event)
        default:
            lastID = id
            emit(event)
        }
    }

    /// The position stays where it was until the backfill is done, so that an app that stops meanwhile misses nothing.
    private func reset(by event: ChatEvent, to id: String) {
        hasCaughtUp = false
        backfilled = [:]
        if let time {
            // An expired position may lie between two messages of the same millisecond.
            backfill = Backfill(after: event.kind == .expired ? time - 0.001 : time, resumingAt: id)
            stream = nil
            plan.pollSucceeded(hasMore: true)
        } else {
            lastID = id
        }
        emit(event)
    }

    private func advance(_ backfill: Backfill) async throws {
        let page: [RoomMessage]? = try await backfill.next(on: channel)
        if state == .offline { report(.polling) }
        plan.pollSucceeded(hasMore: true)
        guard let page else {
            lastID = backfill.resumeID
            time = backfill.newestTime
            backfilled = backfill.fetched
            self.backfill = nil
            return
        }
        for found in page { emit(ChatEvent(kind: .message, roomID: found.roomID, message: found.message)) }
    }

    private func emit(_ event: ChatEvent) {
        var event: ChatEvent = event
        event.position = position
        pending.append(event)
    }

    private func report(_ next: MessageFeed.Connection.State, failure: ChatCaveError? = nil) {
        guard next != state else { return }
        state = next
        var event = ChatEvent(kind: .connection)
        event.connection = MessageFeed.Connection(state: next, failure: failure)
        emit(event)
    }
}
