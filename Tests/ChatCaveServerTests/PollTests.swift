import Ferry
import FerryJSON
import FerryTestSupport
import Foundation
import Testing

/// A repeated poll is answered from memory by a shorter way, which must not differ from the long one.
@Suite struct PollTests {
    @Test(arguments: [false, true])
    func aRepeatedPollSeesEveryChangeAtOnce(byCookie: Bool) async throws {
        let cave = try await Cave()
        let (ann, bob) = (try await cave.signUp("Ann"), try await cave.signUp("Bob"))
        let room = try await ann.createRoom()
        let poller = byCookie ? bob.inBrowser : bob
        let poll = "GET \(room)/messages?since=1"
        func expect(_ status: Int, ids: [Int] = [], from visitor: Visitor? = nil) async throws {
            var fields: Set<[String]> = []
            for _ in 0..<4 {
                let reply = try await (visitor ?? poller).send(poll)
                #expect(try reply.expecting(status).ids == ids)
                fields.insert(reply.headers.filter { $0.name != "Date" }.map { "\($0.name): \($0.value)" }.sorted())
            }
            #expect(fields.count == 1)
        }
        try await bob.join(room)
        try await expect(200, ids: [2])
        try await ann.post("hello", to: room)
        try await expect(200, ids: [2, 3])
        try await bob.leave(room)
        try await expect(403)
        try await bob.join(room)
        try await expect(200, ids: [2, 3, 4, 5])
        if byCookie {
            try await poller.send("DELETE /account").expecting(200)
            try await expect(401)
        } else {
            for guess in 0..<10 {
                let wrong: FerryHeaders = ["Authorization": Visitor.basic("Bob", "guess \(guess)")]
                #expect(try await bob.inBrowser.status(poll, with: wrong) == 401)
            }
            for _ in 0..<2 { #expect(try await poller.status(poll) == 429) }
        }
        let log = try await cave.process.stop(with: SIGTERM).errors
        #expect(log.components(separatedBy: " \(bob.id) GET \(room)/messages 200 ").count == 13)
    }

    @Test func pollsThatAreSplitPipelinedOrReadLateAreAnsweredInOrder() async throws {
        let cave = try await Cave()
        let ann = try await cave.signUp("Ann")
        let room = try await ann.createRoom()
        try await ann.post(Array(repeating: String(repeating: "🦇", count: 4000), count: 4), to: room)
        let script = """
            import json, socket, sys, time
            client = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = client.makefile("rb")
            def poll(since):
                return f"GET /rooms/1/messages?since={since} HTTP/1.1\\r\\nHost: a\\r\\n{sys.argv[2]}\\r\\n\\r\\n"
            def exchange(parts, count):
                for part in parts:
                    time.sleep(0.005)
                    client.sendall(part.encode())
                sizes = []
                for _ in range(count):
                    head = b"".join(iter(replies.readline, b"\\r\\n"))
                    sizes.append(len(json.loads(replies.read(int(head.split(b"Content-Length:")[1].split()[0])))))
                return sizes
            for _ in range(3):
                assert exchange([poll(5)], 1) == [0]
            assert exchange([poll(4)[:40], poll(4)[40:]], 1) == [1]
            assert exchange([poll(3) + poll(5) + poll(2)[:9], poll(2)[9:]], 3) == [2, 0, 3]
            # More than the kernel holds, so one answer is left half sent.
            assert exchange([poll(n % 2) for n in range(150)], 150) == [5, 4] * 75
            assert exchange([poll(5)], 1) == [0]
            time.sleep(0.05)
            client.sendall(b"hello\\r\\n\\r\\n")
            print(replies.readline().decode().strip())
            """
        let arguments = ["-c", script, "\(cave.port)", "Authorization: \(Visitor.basic("Ann"))"]
        let result = try await ChildProcess.run(PythonServer.interpreter, arguments).checked()
        #expect(result.output == "HTTP/1.1 400 Bad Request\n")
    }
}
