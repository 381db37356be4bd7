import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct PipeliningTests {
    /// Replies only when no request has come for a moment, all in one write. Each reply gives its request's path and
    /// how many were unanswered. In the mode "drop" it forgets all but the first of them.
    static let batchingServer = """
        import select, socket, sys, threading
        version, mode = sys.argv[1:]
        def serve(peer):
            while data := peer.recv(65536):
                while select.select([peer], [], [], 0.15)[0] and (more := peer.recv(65536)):
                    data += more
                paths = [head.split()[1].decode() for head in data.split(b"\\r\\n\\r\\n")[:-1]]
                bodies = [f"{path} {len(paths)}" for path in (paths[:1] if mode == "drop" else paths)]
                head = f"HTTP/{version} 200 OK\\r\\nConnection: keep-alive\\r\\nContent-Length: "
                peer.sendall("".join(f"{head}{len(body)}\\r\\n\\r\\n{body}" for body in bodies).encode())
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1])
        while True:
            threading.Thread(target=serve, args=listener.accept()[:1], daemon=True).start()
        """

    func makeSession(depth: Int = 4, connections: Int = 1) -> FerrySession {
        var configuration = FerrySession.Configuration()
        (configuration.maximumPipelineDepth, configuration.maximumConnectionsPerHost) = (depth, connections)
        configuration.httpVersions = [.http11]
        return FerrySession(configuration: configuration)
    }

    func start(_ request: FerryRequest, in session: FerrySession) -> Task<String, any Error> {
        Task { String(decoding: try await session.data(for: request).body, as: UTF8.self) }
    }

    func load(_ requests: [FerryRequest], in session: FerrySession) async throws -> [String] {
        var texts: [String] = []
        for task in requests.map({ start($0, in: session) }) { texts.append(try await task.value) }
        return texts
    }

    /// Starts each after the one before has had time to take its place.
    func startInOrder(_ paths: [String], on server: FerryFaultyServer, in session: FerrySession) async throws -> [Task<
        String, any Error
    >] {
        _ = try await session.data(from: server.url("/first"))
        var tasks: [Task<String, any Error>] = []
        for path in paths {
            tasks.append(start(FerryRequest(url: server.url(path)), in: session))
            try await server.request(2)
            try await Task.sleep(for: .milliseconds(30))
        }
        return tasks
    }

    func echoingServer() async throws -> FerryFaultyServer {
        let server = try await FerryFaultyServer()
        server.on("*") { .reply($0.path) }
        return server
    }

    @Test(arguments: [(4, "1.1", "GET", 4), (1, "1.1", "GET", 1), (4, "1.0", "GET", 1), (4, "1.1", "DELETE", 1)])
    func pipelinesOnlyWhereItMayAndNoDeeper(depth: Int, version: String, method: String, deepest: Int) async throws {
        let server = try await PythonServer(script: Self.batchingServer, arguments: [version, "all"])
        let requests = (0..<9).map { FerryRequest(url: server.url("/\($0)"), method: .init(rawValue: method)) }
        let replies = try await load(requests, in: makeSession(depth: depth)).map { $0.split(separator: " ") }
        #expect(replies.map { $0[0] } == (0..<9).map { "/\($0)" })
        let batches = replies.compactMap { Int($0[1]) }
        // The first request has the connection to itself.
        #expect(batches.max() == deepest && batches.min() == 1)
    }

    @Test func aServerThatDropsPipelinedRequestsStillAnswersAll() async throws {
        let server = try await PythonServer(script: Self.batchingServer, arguments: ["1.1", "drop"])
        var requests = (0..<5).map { FerryRequest(url: server.url("/\($0)")) }
        for index in requests.indices { requests[index].timeouts.idle = .seconds(3) }
        #expect(try await load(requests, in: makeSession()).map { $0.prefix(2) } == (0..<5).map { "/\($0)" })
    }

    @Test(arguments: [Nginx.Listener.plain, .tls]) func eachOfManyGetsItsOwnAnswerFromNginx(on listener: Nginx.Listener)
        async throws
    {
        let nginx = try await Nginx(
            server: "keepalive_requests 25; location /echo { echo -n $arg_n; } location /none { return 204; }")
        let large = String(repeating: "0123456789", count: 70_000)
        try Data(large.utf8).write(to: nginx.root.file("large"))
        var configuration = makeSession(depth: 16, connections: 2).configuration
        configuration.tls.roots = .file(nginx.pki.ca)
        let cases: [(path: String, method: FerryMethod, body: String)] = (0..<200).map {
            switch $0 % 20 {
            case 3: ("/large?n=\($0)", .get, large)
            case 4, 11: ("/large?n=\($0)", .head, "")
            case 5: ("/none", .get, "")
            case 9: ("/echo?n=\($0)", .post, "\($0)")
            default: ("/echo?n=\($0)", .get, "\($0)")
            }
        }
        let requests = cases.map { FerryRequest(url: nginx.url($0.path, on: listener), method: $0.method) }
        let isRight = try await load(requests, in: FerrySession(configuration: configuration)) == cases.map(\.body)
        #expect(isRight)
        #expect(try await nginx.accessLog(atLeast: 200).count { $0.method == "POST" } == 10)
    }

    static let endings: [FerryFaultyServer.Script] = [
        .reply("/a", headers: ["Connection": "close"]), .reply("/a") + .close,
        .reply("/a") + .raw("junk\r\n\r\n") + .close,
    ]

    @Test(arguments: endings.indices) func unansweredRequestsGoAgainWhenTheConnectionEnds(index: Int) async throws {
        let (server, gate, session) = (try await echoingServer(), FerryFaultyServer.Gate(), makeSession())
        server.on("/a", .wait(for: gate) + Self.endings[index])
        let tasks = try await startInOrder(["/a", "/b", "/c"], on: server, in: session)
        gate.open()
        for (task, path) in zip(tasks, ["/a", "/b", "/c"]) { #expect(try await task.value == path) }
        #expect(server.connectionCount == 2)
    }

    @Test(arguments: 0..<3, [false, true]) func aCancelledRequestLeavesItsNeighboursWhole(victim: Int, isEndless: Bool)
        async throws
    {
        let (server, gate, session) = (try await echoingServer(), FerryFaultyServer.Gate(), makeSession())
        let paths = ["/a", "/b", "/c"]
        server.on("/a", .wait(for: gate) + .reply("/a"))
        if isEndless, victim > 0 { server.on(paths[victim], .reply(body: .endless).dripping(every: .milliseconds(5))) }
        let tasks = try await startInOrder(paths, on: server, in: session)
        tasks[victim].cancel()
        await #expect(throws: CancellationError.self) { try await tasks[victim].value }
        gate.open()
        for index in 0..<3 where index != victim { #expect(try await tasks[index].value == paths[index]) }
        #expect(try await start(FerryRequest(url: server.url("/d")), in: session).value == "/d")
    }

    @Test func aResponseThatNeverEndsDoesNotStrandThoseBehindIt() async throws {
        let (server, gate, session) = (try await echoingServer(), FerryFaultyServer.Gate(), makeSession(connections: 2))
        server.on("/stream", .openEvents("data: a\n\n"))
        server.on("/busy", .wait(for: gate) + .reply())
        _ = try await session.data(from: server.url("/first"))
        let stream = try await session.lines(from: server.url("/stream"))
        let busy = start(FerryRequest(url: server.url("/busy"), method: .post), in: session)
        try await server.request(3)
        let behind = start(FerryRequest(url: server.url("/b")), in: session)
        try await Task.sleep(for: .milliseconds(50))
        gate.open()
        _ = try await busy.value
        #expect(try await behind.value == "/b")
        #expect(try await stream.body.first { _ in true } == "data: a")
    }

    @Test(arguments: [0, 65]) func aDepthOutOfRangeIsRefused(depth: Int) async throws {
        let url = try await echoingServer().url()
        #expect(await failure { try await makeSession(depth: depth).data(from: url) }?.code == .invalidConfiguration)
    }

    @Test func theCommandPipelinesAndWritesInOrder() async throws {
        let server = try await PythonServer(script: Self.batchingServer, arguments: ["1.1", "all"])
        let urls = (0..<5).map { "\(server.url("/\($0)"))" }
        let replies = try await startGet(["--pipeline"] + urls).wait().checked().output.split(separator: "/")
        #expect(replies.map { $0.prefix(1) } == ["0", "1", "2", "3", "4"])
        #expect(replies.contains { $0.hasSuffix(" 4") })
    }

    @Test func theCommandKeepsLargeBodiesRedirectsAndFailuresInTheirPlaces() async throws {
        let server = try await echoingServer()
        server.on("/moved", .reply(status: 302, headers: ["Location": "/here"]))
        server.on("/large", .reply(body: .generated(3 << 20)))
        server.on("/gone", .reply(status: 404))
        let urls = ["/a", "/moved", "/large", "/gone", "/z"].map { "\(server.url($0))" }
        let result = try await startGet(["--pipeline"] + urls).wait()
        let large = try await FerryBody.generated(3 << 20).collect(upTo: .max)
        #expect(result.status == 22 && result.outputData == Data("/a/here".utf8) + large + Data("/z".utf8))
    }
}
