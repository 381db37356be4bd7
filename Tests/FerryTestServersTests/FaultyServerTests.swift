import Ferry
import FerrySockets
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct FaultyServerTests {
    let server: FerryFaultyServer

    init() async throws { server = try await FerryFaultyServer() }

    func url(_ path: String = "/") -> String { server.url(path).absoluteString }

    @Test func playsAPathsScriptsInTurnAndRepeatsTheLast() async throws {
        server.on("/a", .reply("1"), .reply("2"))
        server.on("/a b", .reply("s"))
        server.on(request: 4, .reply("x"))
        let result = try await curl(url("/a"), url("/a?q=1"), url("/a"), url("/a"), url("/a b"), url("/none"))
        #expect(result.output == "122xsNo script for \"/none\"\n")
        #expect(server.requests.map(\.target) == ["/a", "/a?q=1", "/a", "/a", "/a%20b", "/none"])
        #expect(server.requests.allSatisfy { $0.connection == 1 && $0.isComplete })
        #expect(server.connectionCount == 1)
        try await server.wait { $0.openConnectionCount == 0 }
    }

    @Test(arguments: ["Expect: 100-continue", "Expect:", "Transfer-Encoding: chunked"])
    func recordsAnUploadAndShowsItToAClosure(header: String) async throws {
        server.on("*") { .reply(status: 201, body: .data($0.body)) }
        let sent = try await generated(2_000_000)
        let result = try await curl(
            "-H", header, "-H", "X-A: b", "--expect100-timeout", "60", "--data-binary", "@-", url(), input: sent)
        #expect(result.outputData == sent)
        let request = try await server.request(1)
        #expect(request.method == .post && request.headers["x-a"] == "b" && request.body == sent)
    }

    @Test func countsWhatItDoesNotKeepOfABody() async throws {
        var options = FerryFaultyServer.Options()
        options.maximumRecordedBodyBytes = 3
        let server = try await FerryFaultyServer(options)
        try await curl("-d", "abcdef", server.url().absoluteString)
        let request = try await server.request(1)
        #expect(request.text == "abc" && request.bodyLength == 6)
    }

    @Test func aSessionSeesACutReplyAndThenAWholeOne() async throws {
        server.on("/report", .reply("all of it").cut(after: 3), .reply("all of it"))
        let session = FerrySession()
        await #expect(throws: FerryError.self) { try await session.data(from: server.url("/report")) }
        let second = try await session.data(from: server.url("/report"))
        #expect(second.body.count == 9)
        #expect(server.connectionCount == 2)
    }

    @Test(arguments: ["é", "/%", "/%zz %20", "/a#b#c", "/[x]?[y]", "/\0\n", "//other.test", "@other.test", "?a", ""])
    func anyTextMakesAURLOfTheServer(target: String) {
        #expect(server.url(target).absoluteString.hasPrefix("http://127.0.0.1:\(server.port)/"))
    }

    @Test func aClosureThatThrowsGivesA500() async throws {
        server.on("/") { _ in throw FixtureError("oops") }
        #expect(try await curl("-w", "%{http_code}", url()).output == "The script threw: oops\n500")
    }

    // curl's statuses: 18 is a partial body, 52 no reply, 56 a failure to receive.
    @Test(arguments: [
        (FerryFaultyServer.Script.reply("abcdef").cut(after: 3), "abc", 18),
        (.reply(body: .text("abcdef"), framing: .chunked).cut(after: 6), "abcdef", 18),
        (.reply("abcdef").after(bytes: 2, .reset), "ab", 56),
        (.reply("abc", headers: ["Content-Length": "5"]) + .close, "abc", 18),
        (.reply(body: .text("abc"), framing: .untilClose), "abc", 0),
        (.reply("abcdef").dripping(bytes: 2, every: .milliseconds(1)), "abcdef", 0),
        (.reply(status: 103) + .delay(.milliseconds(1)) + .reply("abc"), "abc", 0),
        (.raw("HTTP/1.0 200 OK\n\nabc") + .close, "abc", 0),
        (.close, "", 52),
        (.reset, "", 56),
    ])
    func curlSeesTheFault(script: FerryFaultyServer.Script, output: String, status: Int) async throws {
        server.on("/", script)
        let result = try await curl(url())
        #expect(result.output == output)
        #expect(result.status == status)
    }

    @Test func sendsChunksAndTrailersExactly() async throws {
        server.on("/", .reply(body: .data(Data("abc".utf8)), trailers: ["Sum": "1"]).dripping(bytes: 2, every: .zero))
        let reply = try await RawClient(port: server.port, get: "/").read(through: "Sum: 1\r\n\r\n")
        #expect(
            reply == "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\nSum: 1\r\n\r\n")
    }

    @Test func answersHEADWithTheLengthAlone() async throws {
        server.on("/", .reply(body: .generated(1 << 40)) + .close)
        let client = try await RawClient(port: server.port, sending: "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n")
        #expect(try await client.readToEnd() == "HTTP/1.1 200 OK\r\nContent-Length: 1099511627776\r\n\r\n")
    }

    @Test func aGateHoldsTheRestOfABody() async throws {
        let gate = FerryFaultyServer.Gate()
        server.on("/", .reply("abcdef").after(bytes: 3, .wait(for: gate)))
        let client = try await RawClient(port: server.port, get: "/")
        try await client.read(through: "\r\n\r\nabc")
        await #expect(throws: FerryError.self) { try await client.socket.read(timeout: .milliseconds(30)) }
        gate.open()
        #expect(try await client.read(through: "f") == "def")
        #expect(try await curl(url()).output == "abcdef")
    }

    @Test(arguments: [
        FerryFaultyServer.Script.stall, .delay(.seconds(999)), .wait(for: .init()), .reply(body: .endless),
    ])
    func noticesThatAClientHasGone(script: FerryFaultyServer.Script) async throws {
        server.on("/", script)
        let client = try await RawClient(port: server.port, get: "/")
        try await server.request(1)
        #expect(server.openConnectionCount == 1)
        await client.socket.close()
        try await server.wait { $0.openConnectionCount == 0 }
    }

    @Test func repliesBeforeAnUploadAndThenReadsIt() async throws {
        server.on("/", .reply("early").beforeReadingBody())
        let client = try await RawClient(
            port: server.port, sending: "PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
        )
        #expect(try await client.read(through: "early").hasPrefix("HTTP/1.1 200"))
        #expect(try await !server.request(1).isComplete)
        try await client.send("hiGET / HTTP/1.1\r\nHost: a\r\n\r\n")
        try await client.read(through: "early")
        #expect(server.requests.map(\.text) == ["hi", ""])
    }

    @Test func stopsReadingAnUpload() async throws {
        server.on("/", .stopReading(after: 10))
        let client = try await RawClient(
            port: server.port, sending: "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999\r\n\r\n")
        let error = await #expect(throws: FerryError.self) {
            try await client.socket.write(Data(count: 64 << 20), timeout: .milliseconds(100))
        }
        #expect(error?.code == .idleTimedOut)
        try await server.wait { $0.requests.first?.bodyLength == 10 }
    }

    @Test func closesIdleConnectionsOnly() async throws {
        server.on("/idle", .reply("ok"))
        server.on("/busy", .stall)
        let idle = try await RawClient(port: server.port, get: "/idle")
        try await idle.read(through: "ok")
        let busy = try await RawClient(port: server.port, get: "/busy")
        try await server.request(2)
        await server.closeIdleConnections()
        #expect(try await idle.readToEnd() == "")
        #expect(server.openConnectionCount == 1)
        await server.stop()
        #expect(try await busy.readToEnd() == "")
    }

    @Test func playsAScriptBeforeAnyRequest() async throws {
        server.on(connection: 1, .raw("SSH-2.0\r\n") + .close)
        #expect(try await RawClient(port: server.port).readToEnd() == "SSH-2.0\r\n")
        #expect(try await curl("-w", "%{http_code}", url()).output.hasSuffix("404"))
    }

    @Test func generatedBodiesAgreeAtEveryOffset() async throws {
        server.on("/", .reply(body: .generated(300_000)))
        let whole = try await curl(url()).outputData
        #expect(whole.count == 300_000 && Set(whole).count == 256)
        #expect(try await generated(200_000, from: 70_001) == whole[70_001..<270_001])
    }

    @Test func speaksTLSWithACertificateOfItsOwn() async throws {
        let server = try await FerryFaultyServer(.init(tls: .selfSigned))
        server.on("/", .reply(body: .generated(1_000_000)))
        let directory = try TemporaryDirectory()
        let root = try directory.write("root.pem", try #require(server.certificate))
        let result = try await curl("--cacert", root.path, server.url().absoluteString).checked()
        #expect(try await result.outputData == generated(1_000_000))
        #expect(try await curl(server.url().absoluteString).status == 60)
    }

    @Test(arguments: [(FerryFaultyServer.Script.close, true), (.drop, false)])
    @LoopActor func onlyCloseSaysGoodbyeOverTLS(ending: FerryFaultyServer.Script, isVouchedFor: Bool) async throws {
        let server = try await FerryFaultyServer(.init(tls: .selfSigned))
        server.on("/", .raw("abc") + ending)
        var configuration = FerryTLSConfiguration()
        configuration.roots = server.roots
        let stream = try await RawClient(port: server.port).socket.detach()
        let socket = AsyncSocket(
            try await TLSClient(configuration: configuration).secure(stream, host: "localhost", port: 1, protocols: []))
        try await socket.write(Data("GET / HTTP/1.1\r\nHost: a\r\n\r\n".utf8))
        #expect(try await socket.read(exactly: 3) == Data("abc".utf8))
        #expect(try await socket.read() == nil)
        #expect(socket.isEndVouchedFor == isVouchedFor)
    }

    @Test func listensOnAUnixSocketAndRemovesItWhenReleased() async throws {
        let directory = try TemporaryDirectory()
        do {
            let server = try await FerryFaultyServer(.init(unixSocketPath: directory.file("s").path))
            server.on("/", .reply("ok"))
            #expect(try await curl("--unix-socket", directory.file("s").path, "\(server.url())").output == "ok")
        }
        try await eventually { try directory.names().isEmpty }
    }

    @Test func aWaitThatRunsOutSaysWhatWasSeen() async throws {
        let error = await #expect(throws: FerryError.self) { try await server.request(1, timeout: .milliseconds(5)) }
        #expect(error?.message == "The server waited 5 ms for request 1 (requests: 0, connections: 0)")
    }
}
