import ChatCaveKit
import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

/// ChatCaveKit against the real server.
@Suite(.timeLimit(.minutes(3))) struct ServiceTests {
    @Test func twoPeopleShareARoom() async throws {
        let cave = try await Cave()
        let (ada, bob) = (try await cave.signUp("Ada"), try await cave.signUp("Bøb"))
        let room = try await ada.createRoom(named: "Engines / 引擎")
        #expect(room.creatorID == (try await ada.account()).id)
        #expect(
            try await bob.rooms() == [
                Chatroom(id: room.id, name: room.name, chatters: room.chatters, creatorID: room.creatorID)
            ])

        await expectFailure(.notAllowed) { try await bob.post("early", to: room.id) }
        try await bob.join(room.id)
        #expect(try await ada.chatters(in: room.id).map(\.name).sorted() == ["Ada", "Bøb"])
        let posted = try await bob.post("two\nlines \"🙂\"", to: room.id)
        #expect(posted.text == "two\nlines \"🙂\"" && posted.author == "Bøb" && posted.kind == .chat)
        #expect(abs(posted.timestamp.timeIntervalSinceNow) < 600)
        try await bob.leave(room.id)

        let all = try await ada.messages(in: room.id)
        #expect(all.map(\.kind) == [.join, .join, .chat, .leave] && all[2] == posted)
        #expect(try await ada.messages(in: room.id, since: posted.id) == [all[3]])
        #expect(try await ada.history(of: room.id, limit: 3) == MessagePage(messages: Array(all[1...]), hasMore: true))
        #expect(
            try await ada.history(of: room.id, before: all[1].id) == MessagePage(messages: [all[0]], hasMore: false))

        await expectFailure(.notAllowed) { try await bob.deleteRoom(room.id) }
        try await ada.deleteRoom(room.id)
        await expectFailure(.notFound) { try await ada.room(room.id) }
        withExtendedLifetime(cave) {}
    }

    @Test func refusalsAreToldInTheServicesTerms() async throws {
        let cave = try await Cave()
        let ada = try await cave.signUp("ada")
        let room = try await ada.createRoom(named: "one")
        await expectFailure(.nameTaken) { try await cave.signUp("ada") }
        await expectFailure(.wrongPassword) { try await ada.signIn(name: "ada", password: "not the one") }
        let short = await expectFailure(.invalidInput) { try await ada.signUp(name: "eve", password: "short") }
        #expect(short?.message.contains("password") == true)
        await expectFailure(.invalidInput) { try await ada.post(String(repeating: "x", count: 4001), to: room.id) }
        await expectFailure(.notSignedIn) { try await cave.service().rooms() }
        for id in ["", "..", "../account", "\(room.id)/chatters", "\(room.id)?x"] {
            await expectFailure(.notFound) { try await ada.room(id) }
        }
        #expect(try await ada.account().name == "ada")

        try await cave.kill()
        let outage = await expectFailure(.unavailable) { try await cave.service().post("lost", to: room.id) }
        #expect(outage?.isTemporary == true && outage?.mayHaveTakenEffect == false)
    }

    @Test func aPostWithTheSameKeyIsStoredOnce() async throws {
        let cave = try await Cave()
        let ada = try await cave.signUp("ada")
        let (room, key) = (try await ada.createRoom(named: "one"), UUID())
        let first = try await ada.post("once", to: room.id, key: key)
        #expect(try await ada.post("once", to: room.id, key: key) == first)
        #expect(try await ada.post("once", to: room.id).id != first.id)
        withExtendedLifetime(cave) {}
    }

    @Test func theStoreKeepsOneSignedInUntilSigningOut() async throws {
        let cave = try await Cave()
        let prompts = Log<String?>()
        let later = {
            try cave.service {
                $0.session.credentialStore = FerryCredentialFile(url: cave.folder.file("credentials.json"))
                $0.signInHandler = { prompt in
                    prompts.add(prompt.name)
                    return nil
                }
            }
        }
        try await later().signUp(name: "ada", password: password)
        let service = try later()
        #expect(try await service.account().name == "ada")
        try await service.signOut()
        try await service.signOut()
        #expect(prompts.entries.isEmpty)
        await expectFailure(.notSignedIn) { try await service.account() }
        await expectFailure(.notSignedIn) { try await later().account() }

        try await service.signIn(name: "ada", password: password)
        try await cave.kill()
        await expectFailure(.unavailable) { try await service.signOut() }
        #expect(!String(decoding: try cave.folder.read("credentials.json"), as: UTF8.self).contains(password))
    }

    @Test func manyWaitingCallsShareOnePromptAndThenGoOn() async throws {
        let cave = try await Cave()
        let room = try await cave.signUp("ada").createRoom(named: "one")
        let store = FerryCredentialFile(url: cave.folder.file("credentials.json"))
        let space = try FerryProtectionSpace(url: cave.url, realm: "ChatCave Server", method: .basic)
        try await store.setCredential(FerryCredential(user: "ada", password: "an old password"), for: space)
        let prompts = Log<ChatCaveService.SignInPrompt>()
        let service = try cave.service {
            $0.session.credentialStore = store
            $0.signInHandler = { prompt in
                prompts.add(prompt)
                return FerryCredential(user: "ada", password: prompt.failure == nil ? "a slip" : password)
            }
        }
        try await withThrowingTaskGroup { group in
            for number in 1...20 { group.addTask { try await service.post("m\(number)", to: room.id) } }
            try await group.waitForAll()
        }
        #expect(prompts.entries.map(\.name) == ["ada", "ada"])
        #expect(prompts.entries.map(\.failure?.code) == [nil, .wrongPassword])
        #expect(try await service.messages(in: room.id).count { $0.kind == .chat } == 20)
        #expect(try await store.credential(for: space)?.secret == password)
        withExtendedLifetime(cave) {}
    }

    @Test func aFeedOutlastsKilledServersAndEndsWithItsRoom() async throws {
        let cave = try await Cave()
        let (ada, bob) = (try await cave.signUp("ada"), try await cave.signUp("bob"))
        let room = try await ada.createRoom(named: "one")
        try await bob.join(room.id)
        let (heard, states, endings) = (Log<Message>(), Log<String>(), Log<Result<Void, any Error>>())
        bob.follow(
            room.id,
            onUpdate: { if case .message(let message) = $0 { heard.add(message) } else { states.add($0.summary) } },
            completion: endings.add)
        var posted: [Message] = []
        for round in 1...3 {
            try await eventually { states.entries.last == "live" }
            for number in 1...5 { posted.append(try await ada.post("before \(round).\(number)", to: room.id)) }
            try await cave.kill()
            try await eventually { states.entries.last == "offline" }
            try await cave.start()
            for number in 1...5 { posted.append(try await ada.post("after \(round).\(number)", to: room.id)) }
        }
        try await eventually { heard.entries.last == posted.last }
        try await ada.deleteRoom(room.id)
        try await eventually { !endings.entries.isEmpty }
        #expect(heard.entries == posted)
        await expectFailure(.notFound) { try endings.entries[0].get() }
        withExtendedLifetime(cave) {}
    }

    @Test func followingManyRoomsLeavesRoomForOtherCalls() async throws {
        let cave = try await Cave()
        let ada = try await cave.signUp("ada")
        let (live, endings) = (Log<String>(), Log<Result<Void, any Error>>())
        for number in 1...10 {
            let room = try await ada.createRoom(named: "room \(number)")
            ada.follow(room.id, onUpdate: { live.add($0.summary) }, completion: endings.add)
        }
        try await eventually { live.entries == Array(repeating: "live", count: 10) }
        #expect(try await ada.rooms().count == 10)
        try await ada.signOut()
        try await eventually { endings.entries.count == 10 }
        for ending in endings.entries { #expect(throws: CancellationError.self) { try ending.get() } }
        withExtendedLifetime(cave) {}
    }

    @Test func everyCallHasACallbackForm() async throws {

        let cave = try await Cave()
        let service = try cave.service()
        let ada = try await outcome { service.signUp(name: "ada", password: password, completion: $0) }
        try await outcome { service.signOut(completion: $0) }
        #expect(try await outcome { service.signIn(name: "ada", password: password, completion: $0) } == ada)
        #expect(try await outcome { service.account(completion: $0) } == ada)
        let room = try await outcome { service.createRoom(named: "one", completion: $0) }
        try await outcome { service.leave(room.id, completion: $0) }
        #expect(try await outcome { service.room(room.id, completion: $0) }.chatters.isEmpty)
        try await outcome { service.join(room.id, completion: $0) }
        #expect(try await outcome { service.chatters(in: room.id, completion: $0) } == [ada])
        let posted = try await outcome { service.post("hi", to: room.id, completion: $0) }
        #expect(try await outcome { service.messages(in: room.id, since: posted.id, completion: $0) }.isEmpty)
        #expect(try await outcome { service.history(of: room.id, limit: 1, completion: $0) }.messages == [posted])
        try await outcome { service.deleteRoom(room.id, completion: $0) }
        #expect(try await outcome { service.rooms(completion: $0) }.isEmpty)
        withExtendedLifetime(cave) {}
    }
}
