import ChatCaveKit
import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// Calls against a server that misbehaves.
@Suite(.timeLimit(.minutes(3))) struct FaultTests {
    @Test func aPostWhoseAnswerIsLostIsRepeatedWithItsKey() async throws {
        let server = try await FerryFaultyServer()
        server.on("/chat/rooms/1/messages", .reset, .reply(status: 503), .reply(messageJSON(7), status: 201))
        #expect(try await makeService(server.url("/chat")).post("m7", to: "1").id == "7")
        let keys = server.requests.compactMap { $0.headers["Idempotency-Key"] }
        #expect(keys.count == 3 && Set(keys).count == 1)
    }

    @Test func whatIsUnsafeToRepeatIsSentOnceAndSaysThatItMayHaveWorked() async throws {
        let server = try await FerryFaultyServer()
        server.on("*", .reset)
        let service = try makeService(server.url())
        let creation = await expectFailure(.unavailable) { try await service.signUp(name: "ada", password: password) }
        let deletion = await expectFailure(.unavailable) { try await service.deleteRoom("1") }
        #expect(creation?.mayHaveTakenEffect == true && deletion?.mayHaveTakenEffect == true)
        #expect(server.requests.map(\.method) == [.post, .delete])
    }

    @Test func aRoomWhoseAnswerIsLostIsAskedForAgainWithItsKey() async throws {
        let server = try await FerryFaultyServer()
        server.on("/rooms", .reset, .reply(#"{"id":"4","name":"one","chatters":[],"creator":"2"}"#, status: 201))
        let room = try await makeService(server.url()).createRoom(named: "one")
        #expect(room == Chatroom(id: "4", name: "one", creatorID: "2"))
        let keys = server.requests.compactMap { $0.headers["Idempotency-Key"] }
        #expect(keys.count == 2 && Set(keys).count == 1)
    }

    @Test func anErrorTellsWhetherAnyTryMayHaveWorkedAndHowLongToWait() async throws {
        let server = try await FerryFaultyServer()
        let service = try makeService(server.url())
        server.on("/rooms/1/messages", .reset, .reply(status: 429, headers: ["Retry-After": "90"]))
        let doubtful = await expectFailure(.tooManyTries) { try await service.post("hi", to: "1") }
        let refused = await expectFailure(.tooManyTries) { try await service.post("hi", to: "1") }
        #expect(doubtful?.mayHaveTakenEffect == true && refused?.mayHaveTakenEffect == false)
        #expect(refused?.retryAfter == .seconds(90))

        server.on("/rooms", .reset)
        let reading = await expectFailure(.unavailable) { try await service.rooms() }
        #expect(reading?.mayHaveTakenEffect == false && reading?.retryAfter == nil)
        #expect(reading?.localizedDescription == reading?.message)
    }

    @Test func aSignInThatASignOutOvertakesKeepsNoPassword() async throws {
        let (server, gate) = (try await FerryFaultyServer(), FerryFaultyServer.Gate())
        server.on("/account") {
            $0.method == .put ? .wait(for: gate) + .reply(#"{"id":"1","name":"ada"}"#) : .challenge
        }
        let (service, endings) = (try makeService(server.url()), Log<Result<Chatter, any Error>>())
        service.signIn(name: "ada", password: password, completion: endings.add)
        _ = try await server.request(1)
        try await service.signOut()
        gate.open()
        try await eventually { !endings.entries.isEmpty }
        #expect(throws: CancellationError.self) { try endings.entries[0].get() }
        await expectFailure(.notSignedIn) { try await service.account() }
        #expect(server.requests.allSatisfy { $0.headers["Authorization"] == nil })
    }

    @Test func aSlowSignOutForgetsThePasswordAtOnceAndSparesTheNext() async throws {
        let (server, gate) = (try await FerryFaultyServer(), FerryFaultyServer.Gate())
        let (ada, bob) = (FerryCredential(user: "ada", password: password), FerryCredential(user: "bob", password: "b"))
        server.on("/account") {
            if $0.method == .delete { return .wait(for: gate) + .reply("{}") }
            guard $0.method == .put || $0.headers["Authorization"] != nil else { return .challenge }
            return .reply(#"{"id":"1","name":"\#($0.text.contains("ada") ? "ada" : "bob")"}"#)
        }
        let service = try makeService(server.url())
        try await service.signIn(name: "ada", password: password)
        async let signOut: Void = service.signOut()
        #expect(try await server.request(2).headers["Authorization"] == ada.authorization)
        await expectFailure(.notSignedIn) { try await service.account() }
        try await service.signIn(name: "bob", password: "b")
        gate.open()
        try await signOut
        _ = try await service.account()
        #expect(server.requests.last?.headers["Authorization"] == bob.authorization)
    }

    @Test func aDamagedOrForeignReplyIsNoSuccess() async throws {
        let server = try await FerryFaultyServer()
        let service = try makeService(server.url())
        server.on("/rooms", .reply("[]  ").cut(after: 2), .reply("<html>"), .reply(#"[{"id":1}]"#))
        await expectFailure(.unavailable) { try await service.rooms() }
        await expectFailure(.unexpectedReply) { try await service.rooms() }
        await expectFailure(.unexpectedReply) { try await service.rooms() }

        server.on("/account", .reply(status: 307, headers: ["Location": "/elsewhere"]))
        await expectFailure(.unexpectedReply) { try await service.signIn(name: "ada", password: password) }
        #expect(server.requests.last?.path == "/account")
    }

    @Test func allMessagesAreFetchedPageByPage() async throws {
        let server = try await FerryFaultyServer()
        let more: FerryHeaders = ["Link": #"</more>; rel="next""#]
        server.on("/rooms/1/messages", .messages(1...9, headers: more), .messages(9...11, headers: more))
        #expect(try await makeService(server.url()).messages(in: "1").map(\.id) == (1...11).map(String.init))
        #expect(server.requests.map(\.target) == [0, 9, 11].map { "/rooms/1/messages?since=\($0)&limit=500" })
    }

    @Test func cancellingByIdentifierEndsThatCallAlone() async throws {
        let (server, gate) = (try await FerryFaultyServer(), FerryFaultyServer.Gate())
        server.on("/rooms", .wait(for: gate) + .reply("[]"))
        let service = try makeService(server.url())
        let (first, second) = (Log<Result<[Chatroom], any Error>>(), Log<Result<[Chatroom], any Error>>())
        let id = service.rooms(completion: first.add)
        service.rooms(completion: second.add)
        _ = try await server.request(2)

        service.cancel(id)
        try await server.wait { $0.openConnectionCount == 1 }
        gate.open()
        try await eventually { !first.entries.isEmpty && !second.entries.isEmpty }
        service.cancel(id)
        #expect(first.entries.count == 1 && second.entries.count == 1)
        #expect(throws: CancellationError.self) { try first.entries[0].get() }
        #expect(try second.entries[0].get().isEmpty)
    }

    @Test func callsWaitWhileTheAppIsAskedAndASlipIsTriedOnce() async throws {
        let server = try await FerryFaultyServer()
        let right = FerryCredential(user: "ada", password: password)
        server.on("/rooms") { $0.headers["Authorization"] == right.authorization ? .reply("[]") : .challenge }
        server.on("/account") { $0.text.contains(password) ? .reply(#"{"id":"1","name":"ada"}"#) : .challenge }
        let prompts = Log<ChatCaveError.Code?>()
        let service = try makeService(server.url()) {
            $0.signInHandler = { prompt in
                prompts.add(prompt.failure?.code)
                _ = try await server.request(30)
                return prompt.failure == nil ? FerryCredential(user: "ada", password: "a slip") : right
            }
        }
        try await withThrowingTaskGroup { group in
            for _ in 1...30 { group.addTask { try await service.rooms() } }
            try await group.waitForAll()
        }
        #expect(prompts.entries == [nil, .wrongPassword])
        #expect(server.requests.count { $0.path == "/account" } == 2)
        #expect(Set(server.requests.compactMap { $0.headers["Authorization"] }) == [right.authorization])
    }

    @Test func anAppThatRepeatsAWrongPasswordIsNotAskedForEver() async throws {
        let server = try await FerryFaultyServer()
        server.on("*", .challenge)
        let service = try makeService(server.url()) {
            $0.signInHandler = { _ in FerryCredential(user: "ada", password: "wrong") }
        }
        await expectFailure(.notSignedIn) { try await service.rooms() }
        #expect(server.requests.map(\.path) == ["/rooms", "/account"])
    }

    @Test func cancellingTheLastWaitingCallCancelsThePrompt() async throws {
        let server = try await FerryFaultyServer()
        server.on("*", .challenge)
        let steps = Log<String>()
        let service = try makeService(server.url()) {
            $0.signInHandler = { _ in
                steps.add("asked")
                try? await Task.sleep(for: .seconds(600))
                steps.add("dismissed")
                return nil
            }
        }
        let id = service.rooms { _ in }
        try await eventually { steps.entries == ["asked"] }
        service.cancel(id)
        try await eventually { steps.entries == ["asked", "dismissed"] }
    }

    @Test(arguments: ["ftp://127.0.0.1/", "http://ada:secret@127.0.0.1/", "http://127.0.0.1/?a", "http://", "chat"])
    func aURLThatNamesNoServerIsRefused(text: String) async throws {
        let url = try #require(URL(string: text))
        let error = await expectFailure(.misconfigured) { try ChatCaveService(server: url) }
        #expect(error?.message.contains("secret") == false)
    }

    @Test(arguments: ["2026-01-02T03:04:05.678Z", "2026-01-01T19:04:05.678-08:00"])
    func aMessageKeepsItsMillisecond(timestamp: String) throws {
        let json = #"{"id":"1","type":"poke","text":null,"author":"ada","timestamp":"\#(timestamp)"}"#
        let message = try JSONDecoder().decode(Message.self, from: Data(json.utf8))
        #expect(message.kind.rawValue == "poke" && message.text.isEmpty)
        #expect(String(decoding: try JSONEncoder().encode(message), as: UTF8.self).contains("2026-01-02T03:04:05.678Z"))
    }
}
