import ChatCaveKit
import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

extension MessageFeed.Update {
    var summary: String {
        switch self {
        case .message(let message): message.id
        case .connection(let connection): connection.state.rawValue
        }
    }
}

/// Fails requests as a network's sign-in page does when it answers port 443.
private final class Portal: FerryMiddleware {
    let code: FerryError.Code
    let refusals = Atomic(0)

    init(code: FerryError.Code) { self.code = code }

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        guard refusals.subtract(1, ordering: .relaxed).oldValue <= 0 else { throw FerryError(code, "A portal") }
        return try await next.send(request)
    }
}

/// Following a room on a server that misbehaves.
@Suite(.timeLimit(.minutes(3))) struct FeedTests {
    private let events = "/rooms/1/events"
    private let messages = "/rooms/1/messages"
    private let clock = FerryTestClock(advancesAutomatically: true)
    private let server: FerryFaultyServer

    init() async throws { server = try await FerryFaultyServer() }

    private func feed(since: String?, idle: Duration = .seconds(60)) throws -> MessageFeed {
        let service = try makeService(server.url()) {
            ($0.session.clock, $0.session.timeouts.idle, $0.pollingInterval) = (clock, idle, .seconds(2))
        }
        return service.follow("1", since: since)
    }

    private func updates(of feed: MessageFeed, through last: String) async throws -> [String] {
        var seen: [String] = []
        for try await update in feed.updates {
            seen.append(update.summary)
            if update.summary == last { break }
        }
        return seen
    }

    @Test func aBrokenStreamGoesOnAfterTheLastWholeMessage() async throws {
        server.on(events, .events(1...2) + .raw("id: 3\ndata: {\"id\"") + .reset, .events(2...10) + .stall)
        server.on(messages, .messages(2...3))
        #expect(try await updates(of: feed(since: "0"), through: "10") == ["live"] + (1...10).map(String.init))
        #expect(
            server.requests.map { $0.headers["Last-Event-ID"] ?? $0.target } == [
                "0", "\(messages)?since=2&limit=500", "3",
            ])
    }

    @Test func aStreamThatBreaksBeforeItsFirstMessageLeavesNoGap() async throws {
        server.on(messages, .messages([41]), .messages([42]))
        server.on(events, .events([]) + .close, .events([43]) + .stall)
        #expect(try await updates(of: feed(since: nil), through: "43") == ["live", "42", "43"])
        #expect(server.requests.compactMap { $0.headers["Last-Event-ID"] } == ["41", "42"])
    }

    @Test(arguments: [
        FerryFaultyServer.Script.reply(status: 404), .reply(status: 502), .reply("a page"), .reset,
        .events([]) + .raw("data: nonsense\n\n"),
    ])
    func pollingStandsInUntilEventsWork(refusal: FerryFaultyServer.Script) async throws {
        server.on(events, refusal, .events([3]) + .stall)
        server.on(messages, .messages([1]), .messages([]), .messages([2]), .messages([]))
        let seen = try await updates(of: feed(since: "0"), through: "3")
        #expect(seen.drop { $0 == "live" } == ["polling", "1", "2", "live", "3"])
        #expect(clock.sleeps == Array(repeating: .seconds(2), count: 30))
    }

    @Test func aStreamThatAProxyHoldsBackGivesWayToPolling() async throws {
        server.on(events, .events([]) + .stall)
        server.on(messages, .messages([1]), .messages(1...2), .messages(1...3))
        let seen = try await updates(of: feed(since: "0", idle: .milliseconds(300)), through: "3")
        #expect(seen.contains("polling") && seen.compactMap { Int($0) } == [1, 2, 3])
    }

    @Test func anOutageIsToldOnceAndWaitedOutEverMoreSlowly() async throws {
        server.on(events, .events([1]) + .close, .events([3]) + .stall)
        server.on(messages) { $0.number < 12 ? .reply(status: 503) : .messages([2]) }
        let seen = try await updates(of: feed(since: "0"), through: "3")
        #expect(seen == ["live", "1", "offline", "polling", "2", "live", "3"])
        let limits = [0.5, 1, 2, 4, 8, 16, 30, 30, 30, 30].map(Duration.seconds)
        #expect(clock.sleeps.count == limits.count)
        #expect(zip(clock.sleeps, limits).allSatisfy { $1 / 2 <= $0 && $0 <= $1 })
    }

    @Test func aPageInTheServersPlaceIsAnOutageOnlyOnceTheServerHasAnswered() async throws {
        let portal = FerryFaultyServer.Script.reply("<html>Sign in to this network")
        server.on(events, portal, .events([1]) + .close, .events([3]) + .stall)
        server.on(messages, portal, portal, .reply(status: 302, headers: ["Location": "/portal"]), .messages([2]))
        await expectFailure(.unexpectedReply) { try await updates(of: feed(since: "0"), through: "3") }

        var (ids, failures): ([Message.ID], [ChatCaveError.Code?]) = ([], [])
        for try await update in try feed(since: Message.beginning).updates {
            switch update {
            case .message(let message): ids.append(message.id)
            case .connection(let connection): failures.append(connection.failure?.code)
            }
            if ids.count == 3 { break }
        }
        #expect(ids == ["1", "2", "3"] && failures == [nil, .unexpectedReply, nil, nil])
    }

    @Test func anAnswerToAnotherCallMakesAPageAnOutageFromTheStart() async throws {
        server.on("/rooms", .reply("[]"))
        server.on(events, .reply("<html>"))
        server.on(messages, .reply("<html>"), .messages([1]))
        let service = try makeService(server.url())
        #expect(try await service.rooms().isEmpty)
        #expect(try await updates(of: service.follow("1", since: "0"), through: "1") == ["offline", "polling", "1"])
    }

    @Test(arguments: [FerryError.Code.certificateUntrusted, .certificateWrongHost])
    func aPortalsCertificateIsAnOutageOnceTheServerHasAnswered(code: FerryError.Code) async throws {
        server.on("/rooms", .reply("[]"))
        server.on(events, .reply(status: 404))
        server.on(messages, .messages([1]))
        let portal = Portal(code: code)
        let service = try makeService(server.url()) { ($0.session.clock, $0.session.middleware) = (clock, [portal]) }
        portal.refusals.store(2, ordering: .relaxed)
        await expectFailure(.misconfigured) { try await updates(of: service.follow("1", since: "0"), through: "1") }
        portal.refusals.store(0, ordering: .relaxed)
        #expect(try await service.rooms().isEmpty)
        portal.refusals.store(4, ordering: .relaxed)
        #expect(try await updates(of: service.follow("1", since: "0"), through: "1") == ["offline", "polling", "1"])
    }

    @Test func signingOutEndsAFeedThatWaitsForItsNextPoll() async throws {
        server.on(events, .reply(status: 404))
        server.on(messages, .messages([1]))
        server.on("/account", .reply("{}"))
        let service = try makeService(server.url()) { $0.pollingInterval = .seconds(3600) }
        let (seen, endings) = (Log<String>(), Log<Result<Void, any Error>>())
        service.follow("1", since: "0", onUpdate: { seen.add($0.summary) }, completion: endings.add)
        var resting = service.follow("1", since: "0").makeAsyncIterator()
        #expect(try await resting.next()?.id == "1")
        try await eventually { seen.entries == ["polling", "1"] }

        try await service.signOut()
        try await eventually { !endings.entries.isEmpty }
        #expect(throws: CancellationError.self) { try endings.entries[0].get() }
        await #expect(throws: CancellationError.self) { try await resting.next() }
        #expect(server.requests.last?.path == "/account")
    }

    @Test(arguments: [(403, ChatCaveError.Code.notAllowed), (404, .notFound), (401, .notSignedIn)])
    func whatWaitingCannotMendEndsTheFeed(status: Int, code: ChatCaveError.Code) async throws {
        server.on(events, .events([1]) + .close)
        server.on(messages, .reply(status: FerryStatus(code: status)))
        var iterator = try feed(since: "0").makeAsyncIterator()
        #expect(try await iterator.next()?.id == "1")
        await expectFailure(code) { try await iterator.next() }
        await expectFailure(code) { try await iterator.next() }
        #expect(server.requests.count == 2)
    }

    @Test func cancellingAFeedClosesItsStream() async throws {
        server.on(events, .events([1]) + .wait(for: FerryFaultyServer.Gate()))
        let (service, seen, endings) = (try makeService(server.url()), Log<String>(), Log<Result<Void, any Error>>())
        let id = service.follow("1", since: "0", onUpdate: { seen.add($0.summary) }, completion: endings.add)
        try await eventually { seen.entries == ["live", "1"] }
        service.cancel(id)
        try await server.wait { $0.openConnectionCount == 0 }
        try await eventually { !endings.entries.isEmpty }
        #expect(throws: CancellationError.self) { try endings.entries[0].get() }
    }

    @Test(arguments: 1...5 as ClosedRange<UInt64>)
    func noMixOfFaultsMakesAGapOrARepeat(seed: UInt64) async throws {
        let dice = Dice(seed: seed)
        // Each answer starts a little too early, and may break anywhere.
        let ids: @Sendable (String?) -> Range<Int> = { last in
            let next = (last.flatMap { Int($0) } ?? 0) + 1
            return max(1, next - dice.roll(3))..<next + dice.roll(6)
        }
        server.on(events) { request in
            let stream = FerryFaultyServer.Script.events(ids(request.headers["Last-Event-ID"]))
            return [stream + .close, stream + .reset, stream.cut(after: Int64(dice.roll(400))) + .close][dice.roll(3)]
        }
        server.on(messages) { request in
            let since = URLComponents(string: request.target)?.queryItems?.first { $0.name == "since" }?.value
            let page = FerryFaultyServer.Script.messages(ids(since))
            return [page, page, page.cut(after: 1), .reply(status: 503), .reset][dice.roll(5)]
        }
        let seen = try await updates(of: feed(since: "0"), through: "150")
        #expect(seen.compactMap { Int($0) } == Array(1...150))
    }
}

private final class Dice: Sendable {
    private let generator: Mutex<SeededGenerator>

    init(seed: UInt64) { generator = Mutex(SeededGenerator(seed: seed)) }

    func roll(_ sides: Int) -> Int { generator.withLock { Int.random(in: 0..<sides, using: &$0) } }
}
