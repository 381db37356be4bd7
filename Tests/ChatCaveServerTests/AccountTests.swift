import Ferry
import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite struct AccountTests {
    let credentials: FerryJSONValue = ["name": "Ann", "password": .string(Visitor.password)]

    @Test(arguments: Backend.allCases)
    func signingUpInAndOutKeepsTheAccountAndEndsOnlyThatSession(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        var ann = try await cave.signUp("Ann")
        let first = ann.inBrowser
        let signedIn = try await cave.anonymous.send("PUT /account", credentials)
        #expect(try signedIn.expecting(201) == ["id": .string(ann.id), "name": "Ann"])
        #expect(
            signedIn.headers["set-cookie"]?.hasSuffix("; Max-Age=2592000; Path=/; HttpOnly; SameSite=Strict") == true)
        ann.cookie = signedIn.cookie
        #expect(try await first.get("/account").text("name") == "Ann")

        let signedOut = try await first.send("DELETE /account")
        #expect(signedOut.status.code == 200)
        #expect(signedOut.headers["set-cookie"]?.hasPrefix("chatcave_session=; Max-Age=0") == true)
        #expect(try await first.status("GET /account") == 401)
        #expect(try await ann.inBrowser.status("GET /account") == 200)
        #expect(try await ann.status("GET /account") == 200)
    }

    @Test(arguments: Backend.allCases)
    func aNameIsTakenOnceWhateverItsCaseEvenInARace(on backend: Backend) async throws {
        let visitor = try await Cave(backend).anonymous
        let statuses = try await withThrowingTaskGroup { group in
            for name in ["Zoë", "zoë", "ZOË", " Zoë ", "Zoë"] {
                group.addTask {
                    try await visitor.status("POST /users", ["name": .string(name), "password": "12345678"])
                }
            }
            return try await group.reduce(into: [Int]()) { $0.append($1) }
        }
        #expect(statuses.sorted() == [201, 409, 409, 409, 409])
        #expect(
            try await visitor.status("GET /rooms", with: ["Authorization": Visitor.basic("zOë", "12345678")]) == 200)
    }

    @Test(arguments: Backend.allCases)
    func onlyTheRightPasswordGetsIn(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        let ann = try await cave.signUp("Ann")
        #expect(try await ann.status("GET /rooms") == 200)
        let wrong = [
            Visitor.basic("Ann", "wrong"), Visitor.basic("Ann", Visitor.password + "\0x"), Visitor.basic("Ann\0x"),
            Visitor.basic("Nobody"), "Basic !!!", "Basic", "Bearer abc", "Basic QW5u",
        ]
        for field in wrong {
            let reply = try await ann.inBrowser.send("GET /rooms", with: ["Authorization": field])
            #expect(reply.status.code == 401, "\(field)")
            #expect(reply.headers["www-authenticate"] == nil)
        }
        let refused = try await cave.anonymous.send("PUT /account", ["name": "Ann", "password": "wrong"])
        #expect(refused.status.code == 401 && refused.cookie.isEmpty)
        #expect(refused.headers["www-authenticate"] == #"Basic realm="ChatCave Server""#)
    }

    @Test(arguments: Backend.allCases)
    func anExpiredSessionIsRefused(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        let ann = try await cave.signUp("Ann")
        try await cave.database.run("UPDATE sessions SET expiry = 1000")
        #expect(try await ann.inBrowser.status("GET /account") == 401)
    }

    @Test(arguments: Backend.allCases)
    func theOldestSessionBeyondTheLimitEnds(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        let ann = try await cave.signUp("Ann")
        #expect(try await ann.inBrowser.status("GET /account") == 200)
        for _ in 0..<100 { try await cave.anonymous.send("PUT /account", credentials).expecting(201) }
        #expect(try await ann.inBrowser.status("GET /account") == 401)
        #expect(try await cave.database.run("SELECT count(*) FROM sessions") == "100\n")
    }

    @Test func secretsAreStoredAsHashesAndStayOutOfTheLog() async throws {
        let cave = try await Cave(.sqlite, "--password-cost", "normal")
        let ann = try await cave.signUp("Ann")
        #expect(try await ann.status("PUT /devices/c0ffee42?key=hunter2") == 201)
        let stored = try await cave.database.contents()
        #expect(stored.contains("$argon2id$v=19$m=65536,t=2,p=1$"))
        let log = try await cave.process.stop(with: SIGTERM).errors
        #expect(log.contains(" 127.0.0.1 \(ann.id) PUT /devices/... 201 "))
        #expect(!log.contains("c0ffee") && !log.contains("hunter2"))
        for secret in [Visitor.password, String(ann.cookie.suffix(64))] {
            #expect(!stored.contains(secret) && !log.contains(secret))
        }
    }

    @Test func aPasswordThatWasRightIsNotHashedAgain() async throws {
        let cave = try await Cave()
        let ann = try await cave.signUp("Ann")
        #expect(try await ann.status("GET /account") == 200)
        try await cave.database.run("UPDATE chatters SET password_hash = 'nothing would match this'")
        #expect(try await ann.status("GET /account") == 200)
    }

    @Test func manyConnectionsWithOnePasswordAreOneTry() async throws {
        let ann = try await Cave(.sqlite, "--password-cost", "normal").signUp("Ann")
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 0..<40 { group.addTask { _ = try await ann.get("/account") } }
        }
    }

    @Test func anOldPasswordCountsAsOneGuessHoweverOftenItIsSent() async throws {
        let cave = try await Cave(.sqlite)
        let ann = try await cave.signUp("Ann")
        let stale = cave.anonymous.sending(["Authorization": Visitor.basic("Ann", "an old password")])
        for _ in 0..<15 { #expect(try await stale.status("GET /rooms") == 401) }
        #expect(try await ann.status("GET /rooms") == 200)
    }

    @Test func guessingIsLimitedWithoutLockingOutOtherPlaces() async throws {
        let cave = try await Cave(.sqlite, "--behind-proxy", "--signup", "open")
        let ann = try await cave.signUp("Ann")
        let (office, home): (FerryHeaders, FerryHeaders) = (
            ["X-Forwarded-For": "192.0.2.2, 192.0.2.1"], ["X-Forwarded-For": "192.0.2.2"]
        )
        for place in [office, home] { #expect(try await ann.status("GET /rooms", with: place) == 200) }
        for guess in 0..<10 {
            let guesser = cave.anonymous.sending(["Authorization": Visitor.basic("ann", "guess \(guess)")])
            #expect(try await guesser.status("GET /rooms", with: office) == 401)
        }
        let refused = try await cave.anonymous.send("PUT /account", ["name": "Ann", "password": "more"], with: office)
        #expect(refused.status.code == 429)
        #expect((1...30).contains(refused.headers["retry-after"].flatMap { Int($0) } ?? 0))
        // The right guess must look like any other, although it is remembered.
        #expect(try await ann.status("GET /rooms", with: office) == 429)
        #expect(try await ann.inBrowser.status("GET /rooms", with: office) == 200)
        #expect(try await ann.status("GET /rooms", with: home) == 200)
    }

    @Test(arguments: [true, false])
    func guessesSpreadOverNamesOrPlacesAreLimitedToo(overNames: Bool) async throws {
        // Without the flag, a forged X-Forwarded-For must make no difference.
        let visitor = try await Cave(.sqlite, overNames ? "--no-behind-proxy" : "--behind-proxy").anonymous
        var statuses: [Int] = []
        while statuses.last != 429, statuses.count < 250 {
            let guess: FerryJSONValue = ["name": overNames ? "n\(statuses.count)" : "Ann", "password": "guess"]
            statuses.append(
                try await visitor.status("PUT /account", guess, with: ["X-Forwarded-For": "192.0.2.\(statuses.count)"]))
        }
        #expect(statuses.last == 429 && statuses.count > 100)
        #expect(Set(statuses.dropLast()) == [401])
    }

    @Test(arguments: Backend.allCases)
    func aDeviceBelongsToWhoeverRegisteredItLast(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        let (ann, bob) = (try await cave.signUp("Ann"), try await cave.signUp("Bob"))
        #expect(try await ann.status("PUT /devices/AB12") == 201)
        #expect(try await bob.status("DELETE /devices/ab12") == 404)
        #expect(try await bob.status("PUT /devices/ab12") == 201)
        #expect(try await ann.status("DELETE /devices/ab12") == 404)
        #expect(try await bob.status("DELETE /devices/ab12") == 200)
        #expect(try await cave.database.run("SELECT count(*) FROM devices") == "0\n")
    }
}
