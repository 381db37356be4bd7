import Ferry
import FerryJSON
import FerryTestSupport
import Foundation
import Synchronization
import Testing

/// Posts from several tasks until it is stopped, and tries each message until it is acknowledged.
final class Load: Sendable {
    /// The id that each text was given.
    private let acknowledged = Mutex<[String: Int]>([:])
    private let targets: Mutex<[Visitor]>
    private let isStopped = Atomic(false)

    init(through targets: [Visitor]) { self.targets = Mutex(targets) }

    func redirect(to visitors: [Visitor]) { targets.withLock { $0 = visitors } }

    func run(in room: String, during body: () async throws -> Void) async throws -> [String: Int] {
        try await withThrowingTaskGroup { group in
            for lane in 0..<8 { group.addTask { try await self.post(to: room, lane: lane) } }
            try await body()
            isStopped.store(true, ordering: .relaxed)
            try await group.waitForAll()
        }
        return acknowledged.withLock { $0 }
    }

    func advance(by count: Int = 100) async throws {
        let goal = acknowledged.withLock(\.count) + count
        try await eventually("more messages", timeout: .seconds(60)) { acknowledged.withLock(\.count) >= goal }
    }

    private func post(to room: String, lane: Int) async throws {
        for number in 0... {
            if isStopped.load(ordering: .relaxed) { return }
            let text = "\(lane)-\(number)"
            try await eventually("\(text) to be stored", timeout: .seconds(60)) {
                let visitor = targets.withLock { $0.randomElement() }
                guard let message = try? await visitor?.post(text, to: room, with: ["Idempotency-Key": text]) else {
                    return false
                }
                acknowledged.withLock { $0[text] = Int(message.text("id")) }
                return true
            }
        }
    }
}

@Suite struct DurabilityTests {
    /// Every acknowledged message is there once, under the id that it was given, and nothing else is.
    func check(_ history: FerryJSONValue, holds acknowledged: [String: Int]) {
        #expect(history.ids == Array(1...acknowledged.count + 1))
        #expect(Dictionary(zip(history.each("text"), history.ids).dropFirst(), uniquingKeysWith: min) == acknowledged)
    }

    @Test(arguments: Backend.allCases)
    func killingTheServerUnderLoadLosesNoAcknowledgedMessage(on backend: Backend) async throws {
        var ann = try await Cave(backend).signUp("Ann")
        let room = try await ann.createRoom()
        let load = Load(through: [ann])
        let acknowledged = try await load.run(in: room) {
            for _ in 0..<4 {
                try await load.advance()
                #expect(try await ann.cave.process.stop(with: SIGKILL).status == 128 + SIGKILL)
                ann = ann.at(try await Cave(on: ann.cave.database))
                load.redirect(to: [ann])
            }
        }
        check(try await ann.inBrowser.get("\(room)/messages"), holds: acknowledged)
    }

    @Test func aMessageThatCannotBeWrittenIsNeitherAcknowledgedNorShown() async throws {
        let ann = try await Cave().signUp("Ann")
        let room = try await ann.createRoom()
        let listener = try await ann.listen("\(room)/events")
        let server = ["--pid", "\(ann.cave.process.pid)"]
        try await ChildProcess.run("prlimit", server + ["--fsize=1:"]).checked()
        #expect(try await ann.status("POST \(room)/messages", ["text": "no room on the disk"]) == 503)
        #expect(try await ann.get("\(room)/messages").ids == [1])
        try await ChildProcess.run("prlimit", server + ["--fsize=unlimited:"]).checked()
        let message = try await ann.post("stored", to: room)
        try await listener.wait(for: 2)
        #expect(try listener.messages == [message])
    }

    @Test func killingOneOfTwoServersCostsItsClientsNothing() async throws {
        let database = try await Database(.postgres)
        async let (first, second) = (Cave(on: database), Cave(on: database))
        let doomed = try await first.signUp("Ann")
        let survivor = doomed.at(try await second)
        let room = try await doomed.createRoom()
        let interrupted = try await doomed.listen("\(room)/events?since=0")
        let steady = try await survivor.listen("\(room)/events?since=0")
        let load = Load(through: [doomed, survivor])
        var resumed: Listener?
        let acknowledged = try await load.run(in: room) {
            try await load.advance(by: 300)
            try await interrupted.wait(for: 100)
            try await doomed.cave.process.stop(with: SIGKILL)
            #expect(try await interrupted.ending() == .cutOff)
            try await load.advance()
            resumed = try await survivor.listen(
                "\(room)/events", with: ["Last-Event-ID": "\(interrupted.ids.last ?? 0)"])
            try await load.advance()
        }
        let history = try await survivor.get("\(room)/messages")
        check(history, holds: acknowledged)
        for listener in [steady, try #require(resumed)] { try await listener.wait(for: acknowledged.count + 1) }
        #expect(try steady.messages == history)
        #expect(try (interrupted.messages.array ?? []) + (resumed?.messages.array ?? []) == history.array)
    }

    @Test func listenersOnAllServersHearOneOrderAcrossADatabaseCrash() async throws {
        let cluster = try await Postgres()
        let database = try await Database(on: cluster)
        let here = try await Cave(on: database).signUp("Ann")
        let there = here.at(try await Cave(on: database))
        let room = try await here.createRoom()
        let listeners = [
            try await here.listen("\(room)/events?since=0"), try await there.listen("\(room)/events?since=0"),
        ]
        let load = Load(through: [here, there])
        let acknowledged = try await load.run(in: room) {
            try await load.advance(by: 200)
            try await cluster.crash()
            // What is in memory may be out of date, so it is not served.
            for line in ["GET /healthz", "GET \(room)/messages", "GET /rooms"] {
                #expect(try await there.status(line) == 503, "\(line)")
            }
            try await cluster.start()
            try await load.advance(by: 200)
        }
        let history = try await there.get("\(room)/messages")
        check(history, holds: acknowledged)
        for listener in listeners {
            try await listener.wait(for: acknowledged.count + 1)
            #expect(try listener.messages == history)
        }
        #expect(try await here.status("GET /healthz") == 200)
        #expect(!here.cave.process.errors.contains(Postgres.password))
    }

    @Test func whatOneServerAcknowledgedHoldsOnTheOtherAtOnce() async throws {
        let database = try await Database(.postgres)
        let ann = try await Cave(on: database).signUp("Ann")
        let bob = try await ann.cave.signUp("Bob")
        let bobThere = bob.at(try await Cave(on: database)).inBrowser
        let room = try await ann.createRoom()
        for round in 0..<20 {
            try await bob.join(room)
            let message = try await ann.post("round \(round)", to: room)
            #expect(try await bobThere.get("\(room)/messages?limit=1") == [message])
            try await bob.leave(room)
            #expect(try await bobThere.status("GET \(room)/messages") == 403)
        }
        try await bob.join(room)
        let listener = try await bobThere.listen("\(room)/events")
        try await bob.inBrowser.send("DELETE /account").expecting(200)
        #expect(try await listener.ending() == .clean)
        #expect(try await bobThere.status("GET /account") == 401)
    }

    @Test func changesThatNoNotificationToldOfStillReachListeners() async throws {
        let ann = try await Cave(.postgres).signUp("Ann")
        let room = try await ann.createRoom()
        let listener = try await ann.listen("\(room)/events")
        try await ann.cave.database.run(
            """
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE datname = current_database() AND application_name = 'chatcave';
            UPDATE clock SET revision = revision + 1;
            INSERT INTO messages (room, id, type, author, text, time)
                SELECT 1, id, 'chat', 1, 'x', 0 FROM generate_series(2, 2500) AS id;
            UPDATE rooms SET last_message = 2500, revision = (SELECT revision FROM clock)
            """)
        try await listener.wait(for: 2500)
        #expect(listener.ids == Array(2...2500))
        #expect(try listener.messages[0]?.text("timestamp") == "1970-01-01T00:00:00.000Z")
    }

    @Test func aDatabaseRestoredToAnEarlierStateIsBelievedOverMemory() async throws {
        let ann = try await Cave(.postgres).signUp("Ann")
        let room = try await ann.createRoom()
        let listener = try await ann.listen("\(room)/events")
        try await ann.post("lost with the old disk", to: room)
        try await listener.wait(for: 2)
        let bob = try await ann.cave.signUp("Bob")
        #expect(try await bob.status("GET /account") == 200)
        try await ann.cave.database.run(
            """
            DELETE FROM sessions WHERE chatter = 2; DELETE FROM chatters WHERE id = 2;
            DELETE FROM messages WHERE id = 2; UPDATE clock SET revision = 1;
            UPDATE rooms SET last_message = 1, revision = 1
            """)
        #expect(try await ann.get("\(room)/messages").ids == [1])
        #expect(try await listener.ending() == .clean)
        // His remembered password must not open the account that has his id now.
        #expect(try await ann.cave.signUp("Eve").id == bob.id)
        #expect(try await bob.status("GET /account") == 401)
    }

    @Test(arguments: Backend.allCases)
    func aMissingMessageIsReportedAsDamageAndSparesTheRest(on backend: Backend) async throws {
        let ann = try await Cave(backend).signUp("Ann")
        let (room, other) = (try await ann.createRoom(), try await ann.createRoom("other"))
        for text in ["removed by hand", "kept"] { try await ann.post(text, to: room) }
        try await ann.cave.database.run(
            "DELETE FROM messages WHERE room = 1 AND id = 2; UPDATE rooms SET last_message = -5 WHERE id = 2")
        for damaged in [room, other] { #expect(try await ann.status("GET \(damaged)/messages") == 503) }
        try await ann.post("new", to: room)
        #expect(try await ann.get("\(room)/messages?since=2").each("text") == ["kept", "new"])
        #expect(try await ann.cave.process.stop(with: SIGTERM).errors.contains("messages of room 1 are missing"))
    }

    @Test(arguments: Backend.allCases)
    func aNewerDatabaseIsRefusedUnaltered(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        _ = try await cave.signUp("Ann").createRoom()
        try await cave.process.stop(with: SIGTERM)
        let (raise, read) =
            backend == .sqlite
            ? ("PRAGMA user_version = 99", "PRAGMA user_version")
            : ("UPDATE chatcave_schema SET version = 99", "SELECT version FROM chatcave_schema")
        try await cave.database.run(raise)
        let before = try await cave.database.contents()
        let result = try await Cave.refusal("--database", cave.database.location)
        #expect(result.status == 1 && result.errors.contains("from a newer Ferry: its version is 99"))
        #expect(try await cave.database.run(read) == "99\n")
        #expect(try await cave.database.contents() == before)
    }

    @Test func aDatabaseThatCannotBeUsedIsNamedWithoutItsPassword() async throws {
        let (running, folder, closed) = (try await Cave(), try TemporaryDirectory(), try ReservedPort())
        let notes = try folder.write("notes.txt", String(repeating: "Not a database. ", count: 100))
        let foreign = try await Database(.postgres)
        try await foreign.run("CREATE TABLE rooms (number INT)")
        let pipe = folder.file("pipe").path
        #expect(mkfifo(pipe, 0o644) == 0)
        let cases = [
            (pipe, "not a regular file"), ("host=127.0.0.1 password=hunter2", "postgres:// URL"),
            ("postgres:/u:hunter2@127.0.0.1/x", "postgres:// URL"),
            (running.database.location, "Another server is using"), (notes.path, "not a database"),
            (folder.file("no/such.db").path, "No such file"), ("mysql://u:hunter2@127.0.0.1/x", "not a mysql:// URL"),
            ("postgres://u:hunter2@127.0.0.1:\(closed.number)/x", "Connection refused"),
            ("postgres://u:hunter2%zz@127.0.0.1:\(closed.number)/x", "malformed"),
            ("postgres://u:hunter2/x@127.0.0.1:\(closed.number)/x", "malformed"),
            (foreign.location.replacing(Postgres.password, with: "hunter2"), "authentication failed"),
            (foreign.location, "\"rooms\" already exists"),
            (foreign.location + "?options=-cdefault_transaction_read_only%3Don", "session is read-only"),
        ]
        for (location, words) in cases {
            let result = try await Cave.refusal("--database", location)
            #expect(
                result.status != 0 && result.errors.contains(words) && !result.errors.contains("hunter2"), "\(result)")
        }
        #expect(try folder.read("notes.txt").count == 1600)
        #expect(try await foreign.run("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "1\n")
    }
}
