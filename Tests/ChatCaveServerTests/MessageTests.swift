import Ferry
import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite struct MessageTests {
    @Test(arguments: Backend.allCases)
    func textComesBackExactlyAsItWasSent(on backend: Backend) async throws {
        let ann = try await Cave(backend).signUp("Ann")
        let room = try await ann.createRoom()
        let listener = try await ann.listen("\(room)/events")
        let texts = [
            " <script>'\"\\ $1 ?1 ", "a\r\n\r\nid: 99\ndata: forged\n\n", "e\u{301} \u{2028} \u{1B}[2J \u{FFFF}",
            String(repeating: "🦇", count: 4000),
        ]
        var posted: [FerryJSONValue] = []
        for text in texts { posted.append(try await ann.post(text, to: room)) }
        #expect(posted.map { Array($0.text("text").utf8) } == texts.map { Array($0.utf8) })
        #expect(try await ann.get("\(room)/messages?since=1") == .array(posted))
        try await listener.wait(for: 5)
        #expect(try listener.messages == .array(posted))
        #expect(listener.ids == [2, 3, 4, 5] && listener.events.allSatisfy { $0.type == "message" })

        #expect(posted[0].object?.keys == ["id", "type", "text", "author", "timestamp"])
        let format = DateFormatter()
        format.dateFormat = "yyyy-MM-dd'T'HH:mm:ss.SSSZZZZZ"
        #expect(abs(try #require(format.date(from: posted[0].text("timestamp"))).timeIntervalSinceNow) < 600)
    }

    /// The history is longer than what the server keeps in memory, and than what it reads at once.
    @Test(arguments: Backend.allCases)
    func everyWayOfPagingGivesTheWholeHistory(on backend: Backend) async throws {
        let ann = try await Cave(backend).signUp("Ann")
        let room = try await ann.createRoom()
        #expect(try await ann.get("\(room)/messages").ids == [1])
        try await ann.post((0..<599).map { "\($0) " + String(repeating: "x", count: 300) }, to: room)
        let whole = try await ann.send("GET \(room)/messages")
        let all = try #require(try whole.expecting(200).array)
        #expect(FerryJSONValue.array(all).ids == Array(1...600))
        #expect(whole.headers["transfer-encoding"] == "chunked" && whole.headers["link"] == nil)

        func pages(_ query: String, _ relation: String) async throws -> [[FerryJSONValue]] {
            var (pages, next): ([[FerryJSONValue]], String?) = ([], "\(room)/messages?\(query)")
            while let path = next {
                let reply = try await ann.send("GET \(path)")
                pages.append(try reply.expecting(200).array ?? [])
                let link = reply.headers["link"]?.components(separatedBy: ">; ")
                #expect(link == nil || link?.last == "rel=\"\(relation)\"")
                next = link.map { String($0[0].dropFirst()) }
            }
            return pages
        }
        let backwards = try await pages("limit=70", "prev")
        #expect(backwards[0] == all.suffix(70) && Array(backwards.reversed().joined()) == all)
        #expect(try await pages("since=0&limit=300", "next") == [Array(all[..<300]), Array(all[300...])])
        #expect(try await Array(pages("since=10&before=31&limit=7", "next").joined()) == Array(all[10..<30]))
        #expect(try await pages("before=151", "prev").map(\.count) == [100, 50])
        #expect(try await pages("limit=9223372036854775807", "prev") == [all])
        for empty in ["since=600", "before=1", "since=20&before=5"] { #expect(try await pages(empty, "") == [[]]) }
        for since in stride(from: 0, to: 600, by: 37) {
            #expect(
                try await ann.get("\(room)/messages?since=\(since)&limit=40").array == Array(all[since...].prefix(40)))
        }
    }

    @Test(arguments: Backend.allCases)
    func aHistoryOfLongMessagesIsReadInPartsAndArrivesWhole(on backend: Backend) async throws {
        let ann = try await Cave(backend).signUp("Ann")
        let room = try await ann.createRoom()
        try await ann.post(Array(repeating: String(repeating: "🦇", count: 4000), count: 24), to: room)
        let whole = try await ann.send("GET \(room)/messages")
        #expect(try whole.expecting(200).ids == Array(1...25) && whole.headers["transfer-encoding"] == "chunked")
        let listener = try await ann.listen("\(room)/events?since=0")
        try await listener.wait(for: 25)
        #expect(listener.ids == Array(1...25))
    }

    @Test(arguments: Backend.allCases)
    func aRetriedMessageIsStoredOnce(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        let (ann, bob) = (try await cave.signUp("Ann"), try await cave.signUp("Bob"))
        let room = try await ann.createRoom()
        try await bob.join(room)
        let key: FerryHeaders = ["Idempotency-Key": "7c9e6679"]
        let answers = try await withThrowingTaskGroup { group in
            for _ in 0..<10 { group.addTask { try await ann.post("once", to: room, with: key) } }
            return try await group.reduce(into: Set<FerryJSONValue>()) { $0.insert($1) }
        }
        #expect(answers.count == 1)
        #expect(try await ann.status("POST \(room)/messages", ["text": "other"], with: key) == 422)
        try await bob.post("once", to: room, with: key)
        #expect(try await ann.get("\(room)/messages?since=2").each("author") == ["Ann", "Bob"])
    }

    @Test(arguments: Backend.allCases)
    func streamsThatStartWhileOthersPostHaveNoGapOrRepeat(on backend: Backend) async throws {
        let ann = try await Cave(backend).signUp("Ann")
        let room = try await ann.createRoom()
        async let posting: Void = ann.post((0..<600).map { "message \($0)" }, to: room)
        var listeners: [(start: Int, listener: Listener)] = []
        for round in 0..<12 {
            let start = try await ann.get("\(room)/messages?limit=1").ids[0] * (round % 3) / 2
            let resumed: FerryHeaders = round.isMultiple(of: 2) ? ["Last-Event-ID": "\(start)"] : [:]
            let path = "\(room)/events?since=\(resumed.isEmpty ? start : 0)"
            listeners.append((start, try await ann.listen(path, with: resumed)))
        }
        try await posting
        listeners.append((0, try await ann.listen("\(room)/events?since=0")))
        try await ann.post("last", to: room)
        for (start, listener) in listeners {
            try await listener.wait(for: 602)
            #expect(listener.ids == Array(start + 1...602))
        }
    }

    @Test(arguments: Backend.allCases)
    func aStreamEndsAtLeavingSigningOutAndDeletion(on backend: Backend) async throws {
        let cave = try await Cave(backend)
        var (ann, bob) = (try await cave.signUp("Ann"), try await cave.signUp("Bob"))
        let room = try await ann.createRoom()
        try await bob.join(room)
        let (bobs, oldBrowser) = (try await bob.listen("\(room)/events"), ann.inBrowser)
        let oldStream = try await oldBrowser.listen("\(room)/events")
        ann.cookie = try await ann.send("PUT /account", ["name": "Ann", "password": .string(Visitor.password)]).cookie
        let newStream = try await ann.inBrowser.listen("\(room)/events")

        try await bob.leave(room)
        try await ann.post("Bob is gone", to: room)
        #expect(try await bobs.ending() == .clean)
        #expect(try bobs.messages.each("type") == ["leave"])

        try await oldStream.wait(for: 4)
        try await oldBrowser.send("DELETE /account").expecting(200)
        try await ann.post("signed out", to: room)
        #expect(try await oldStream.ending() == .clean)
        #expect(oldStream.ids == [3, 4])

        // Its own leaving, met in the history, does not end a stream.
        try await bob.join(room)
        bob = bob.inBrowser
        let returned = try await bob.listen("\(room)/events?since=0")
        for listener in [newStream, returned] { try await listener.wait(for: 6) }
        try await ann.send("DELETE \(room)").expecting(200)
        for listener in [newStream, returned] { #expect(try await listener.ending() == .clean) }
    }
}
