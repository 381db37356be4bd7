import FerryCore
import FerryServer
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@LoopActor
@Suite struct ServerTests {
    let sample: SampleServer

    init() throws { sample = try SampleServer() }

    @Test func curlMakesManyRequestsOnOneConnection() async throws {
        let result = try await curl(
            "-w", "%{num_connects}", sample.url("/a?b"), sample.url("/stream"), sample.url("/c"))
        #expect(result.output == "</a|b>1abc0</c|>0")
        #expect(try await curl(sample.url("/large")).outputData == generated(3_000_000))
    }

    @Test(arguments: ["Expect: 100-continue", "Expect:", "Transfer-Encoding: chunked"], ["/echo", "/collect"])
    func takesAnUploadFromCurl(header: String, path: String) async throws {
        let sent = try await generated(900_000)
        let result = try await curl(
            "-H", header, "--expect100-timeout", "60", "--data-binary", "@-", sample.url(path), input: sent)
        #expect(result.status == 0 && result.outputData == sent)
    }

    @Test func pythonsClientAgrees() async throws {
        let script = """
            import email.utils, http.client, sys, time
            connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
            for method, path, body in [
                ("HEAD", "/a", None), ("HEAD", "/stream", None), ("POST", "/echo", iter([b"x", b"yz"])),
                ("PUT", "/keep", b"x"), ("GET", "/stream", None), ("GET", "/peer", None),
            ]:
                connection.request(method, path, body)
                reply = connection.getresponse()
                text = reply.read().decode().replace(str(connection.sock.getsockname()[1]), "PORT")
                print(reply.status, reply.getheader("Content-Length") is not None, text)
                date = email.utils.parsedate_to_datetime(reply.getheader("Date"))
                assert email.utils.format_datetime(date, usegmt=True) == reply.getheader("Date")
                assert abs(date.timestamp() - time.time()) < 60
            """
        let result = try await ChildProcess.run(PythonServer.interpreter, ["-c", script, "\(sample.port)"]).checked()
        #expect(
            result.output.split(separator: "\n") == [
                "200 True ", "200 False ", "200 False xyz", "204 False ", "200 False abc",
                "200 True 127.0.0.1:PORT false",
            ])
    }

    @Test func answersPipelinedRequestsInOrder() async throws {
        let requests = (0..<300).map { "POST /\($0) HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\nGET" }.joined()
        let client = try await RawClient(port: sample.port, sending: requests)
        client.socket.stream.finishWriting()
        let bodies = try await client.readToEnd().split(separator: "<").dropFirst().map { $0.prefix { $0 != "|" } }
        #expect(bodies == (0..<300).map { "/\($0)" })
    }

    @Test func readsAndSendsTrailers() async throws {
        let reply = try await sample.exchange(
            "POST /collect HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\nSum: 1\r\n\r\n"
                + "GET /stream HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        #expect(reply.contains("\r\n\r\nx1HTTP/1.1 200"))
        #expect(reply.hasSuffix("Connection: close\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\nSum: 3\r\n\r\n"))
    }

    @Test func speaksToHTTP10WithoutChunks() async throws {
        let reply = try await sample.exchange(
            "GET /a HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /stream HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
        #expect(
            reply.contains("Connection: keep-alive\r\n\r\n</a|>") && reply.hasSuffix("Connection: close\r\n\r\nabc"))
    }

    @Test(arguments: [("http://a:1/b/c?d/e", "</b/c|d/e>"), ("http://a", "</|>"), ("//a?", "<//a|>"), ("*", "<*|>")])
    func findsThePathInEveryFormOfTarget(target: String, parts: String) async throws {
        #expect(try await sample.exchange("OPTIONS \(target) HTTP/1.0\r\n\r\n").hasSuffix(parts))
    }

    @Test(arguments: [
        ("GET / HTTP/1.1\r\n\r\n", 400), ("GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n", 400), ("\u{16}\u{3}", 400),
        ("PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        ("PUT /collect HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
        ("PUT / HTTP/1.1\r\nHost: a\r\nExpect: more\r\n\r\n", 417),
        ("PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 16777217\r\n\r\n", 413),
        ("PUT /collect HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2000000\r\n\r\n", 413),
        ("PUT /keep HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 99\r\n\r\n", 204),
        ("PUT /keep HTTP/1.1\r\nHost: a\r\nContent-Length: 2000000\r\n\r\n", 204),
    ])
    func answersOnceAndClosesWhereTheNextRequestCannotBeFound(request: String, status: Int) async throws {
        let reply = try await sample.exchange(request + "GET /hidden HTTP/1.1\r\nHost: a\r\n\r\n")
        #expect(reply.hasPrefix("HTTP/1.1 \(status)") && reply.contains("Connection: close"))
        #expect(!sample.log.paths.contains("/hidden") && sample.log.errors.isEmpty)
    }

    @Test func skipsASmallUnreadBodyAndKeepsItFromLaterReaders() async throws {
        let client = try await RawClient(
            port: sample.port, sending: "PUT /keep HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n")
        try await client.read(through: "\r\n\r\n")
        try await client.send("xxGET /next HTTP/1.1\r\nHost: a\r\n\r\n")
        #expect(try await client.read(through: "</next|>").hasPrefix("HTTP/1.1 200"))
        let error = await #expect(throws: FerryError.self) { try await sample.log.keptBody?.collect(upTo: 9) }
        #expect(error?.code == .bodyAlreadyRead)
    }

    @Test func aCutUploadIsNotTakenForWhole() async throws {
        let client = try await RawClient(
            port: sample.port, sending: "PUT /collect HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\n\r\nab")
        client.socket.stream.finishWriting()
        let reply = try await client.readToEnd()
        #expect(reply.hasPrefix("HTTP/1.1 400") && reply.contains("2 of 5 bytes"))
    }

    @Test(arguments: ["/throw", "/split", "/file?/missing/secret"])
    func aHandlersFaultIsLoggedAndNotShown(path: String) async throws {
        let reply = try await curl("-i", sample.url(path), sample.url("/a")).output
        #expect(reply.hasPrefix("HTTP/1.1 500") && reply.hasSuffix("</a|>") && !reply.contains("secret"))
        #expect(sample.log.errors.count == 1)
    }

    @Test(arguments: [("--http1.1", 18), ("--http1.0", 56)])
    func aStreamThatFailsNeverLooksWhole(version: String, status: Int) async throws {
        #expect(try await curl(version, sample.url("/broken")).status == status)
        #expect(sample.log.errors == ["broken"])
    }

    @Test func sendsAFileWithItsLength() async throws {
        let directory = try TemporaryDirectory()
        let file = try directory.write("f", try await generated(700_000))
        #expect(try await curl(sample.url("/file?" + file.path)).outputData == generated(700_000))
        #expect(try await curl("-I", sample.url("/file?" + file.path)).output.contains("Content-Length: 700000"))
    }

    @Test func handsOverTheConnectionWithWhatWasSentAhead() async throws {
        let reply = try await sample.exchange("GET /upgrade HTTP/1.1\r\nHost: a\r\n\r\nping")
        #expect(reply == "HTTP/1.1 101 Switching Protocols\r\n\r\nping")
    }

    @Test func servesTLSWithAChainAndALPN() async throws {
        let pki = try await TestPKI.shared
        let both =
            try Data(contentsOf: pki.key(.behindIntermediate)) + Data(contentsOf: pki.certificate(.behindIntermediate))
        let identity = try TLSIdentity(certificateChain: both, privateKey: both)
        let secure = try SampleServer { $0.identity = identity }
        let origin = "https://127.0.0.1:\(secure.port)"
        for version in ["1.2", "1.3"] {
            let result = try await curl("-v", "--tls-max", version, "--cacert", pki.ca.path, origin + "/large")
            #expect(try await result.outputData == generated(3_000_000))
            #expect(result.errors.contains(/ALPN.* accepted.* http\/1\.1/))
        }
        #expect(try await curl("--cacert", pki.ca.path, origin + "/peer").output.hasSuffix("true"))
        #expect(try await curl(secure.url("/")).status != 0)
        #expect(try await curl("https://127.0.0.1:\(sample.port)").status == 35)
    }
}
