import Ferry
import FerryPlatform

/// One iteration over a feed. It executes a ``FollowPlan``, and tracks the position that every request resumes from.
final class Follower {
    private let feed: MessageFeed
    private let channel: Channel
    private var plan: FollowPlan
    private var lastID: Message.ID?
    private var trail = MessageTrail()
    /// Whether the feed has yet to fetch the message that it starts after, without which it could not notice a restore.
    private var needsStartMark: Bool
    private var events: FerryBody.Events.AsyncIterator?
    private var ready: ArraySlice<MessageFeed.Update> = []
    private var state: MessageFeed.Connection.State?
    private var failure: (any Error)?

    init(_ feed: MessageFeed) {
        self.feed = feed
        channel = feed.service.channel
        lastID = feed.start
        if let mark = feed.startMark { trail.append(mark) }
        needsStartMark = feed.startMark == nil && feed.start != Message.beginning
        plan = FollowPlan(interval: feed.service.pollingInterval, knowsStart: !needsStartMark)
    }

    func next() async throws -> MessageFeed.Update {
        if let failure { throw failure }
        do {
            while true {
                try Task.checkCancellation()
                try channel.scope.check()
                if let update = ready.popFirst() { return update }
                ready = []
                try await advance()
            }
        } catch {
            failure = error
            events = nil
            throw error
        }
    }

    private func advance() async throws {
        guard events == nil else { return try await readEvent() }
        if plan.wait > .zero { try await channel.wait(for: plan.wait) }
        if plan.step == .listen, let lastID { try await listen(after: lastID) } else { try await poll() }
    }

    private func listen(after id: Message.ID) async throws {
        do {
            events = try await channel.events("rooms/\(feed.room)/events", after: id, seen: trail.last).body
                .makeAsyncIterator()
            channel.recognition.confirm()
            report(.live)
        } catch let error as FerryError {
            // The app has just declined to sign in, and a poll would ask it again.
            guard error.response?.status != 401 else { throw ChatCaveError.translating(error, isReading: true) }
            // A 412 means a restore, which the poll handles. Streaming itself still works.
            plan.streamEnded(worked: error.response?.status == 412)
        } catch let error as ChatCaveError where error.isTemporary {
            plan.streamEnded(worked: false)
        }
    }

    private func readEvent() async throws {
        var worked: Bool = true
        do {
            if let event = try await events?.next() {
                guard event.type == "message" else { return }
                return accept(try JSONDecoder().decode(Message.self, from: Data(event.data.utf8)))
            }
        } catch let error as FerryError {
            // A proxy that buffers the stream blocks even the server's heartbeat, which shows as an idle timeout.
            worked = error.isOutage && error.code != .idleTimedOut
        } catch is DecodingError {
            worked = false
        }
        events = nil
        plan.streamEnded(worked: worked)
    }

    private func poll() async throws {
        do {
            let page: MessagePage = try await nextPage()
            if plan.isInFallback || state == .offline || state == .restored { report(.polling) }
            for message in page.messages { accept(message) }
            plan.pollSucceeded(hasMore: page.hasMore)
        } catch let error as ChatCaveError {
            guard channel.isOutage(error) else { throw error }
            report(.offline, failure: error)
            plan.pollFailed(jitter: .random(in: 0...1))
        }
    }

    private func nextPage() async throws -> MessagePage {
        guard let lastID, !needsStartMark else {
            try await findStart()
            return MessagePage(messages: [], hasMore: false)
        }
        do {
            return try await channel.messages(in: feed.room, after: lastID, seen: trail.last, mayRepeat: false)
        } catch ChatCaveError.Code.restored where trail.last != nil {
            try await rewind()
            return MessagePage(messages: [], hasMore: true)
        }
    }

    /// Finds the starting message. Without one, a stream that broke before its first message would leave a gap.
    private func findStart() async throws {
        let start: Message?
        if let lastID {
            start = try await channel.message(lastID, in: feed.room, mayRepeat: false)
        } else {
            let newest: FerryRequest = try channel.api.call(
                .get, "rooms/\(feed.room)/messages?limit=1", mayRepeat: false)
            start = try await channel.page(newest, towards: "prev").messages.last
            lastID = start?.id ?? Message.beginning
        }
        if let start { trail.append(MessageMark(start)) }
        needsStartMark = false
    }

    /// Goes back to the newest message that both the feed and the restored database have.
    private func rewind() async throws {
        // A room's first message is created with the room. If no message matches, the id now belongs to another room.
        guard let kept = try await channel.newestMessage(in: feed.room, where: trail.includes) else {
            throw ChatCaveError(.notFound, "The server has been restored from a backup that lacks this room")
        }
        guard kept.id != lastID else {
            throw ChatCaveError(.unexpectedReply, "The server reports a restore, but has lost no message")
        }
        trail.rewind(to: kept)
        lastID = kept.id
        var connection = MessageFeed.Connection(state: .restored)
        connection.lastKept = kept
        ready.append(.connection(connection))
        state = .restored
    }

    private func accept(_ message: Message) {
        guard lastID.map(message.comes) ?? true else { return }
        lastID = message.id
        trail.append(MessageMark(message))
        ready.append(.message(message))
    }

    private func report(_ next: MessageFeed.Connection.State, failure: ChatCaveError? = nil) {
        if next != state { ready.append(.connection(MessageFeed.Connection(state: next, failure: failure))) }
        state = next
    }
}
