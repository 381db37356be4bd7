import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct HTTP1Tests {
    let session = FerrySession()

    @Test func readsChunksAndTrailersAfterInterimReplies() async throws {
        let server = try await FerryFaultyServer.playing(
            .raw("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n")
                + .reply(body: .generated(700_000), framing: .chunked, trailers: ["X-Sum": "42"]))
        for _ in 0..<2 {
            let response = try await session.data(from: server.url())
            #expect(response.body == (try await pattern(700_000)))
            #expect(response.headers["link"] == nil)
            #expect(response.trailers == ["X-Sum": "42"])
        }
        #expect(server.connectionCount == 1)
    }

    @Test(
        arguments: [
            "HTTP/1.0 200 OK\r\n\r\nhello", "HTTP/1.1 200\nContent-Length: 5\n\nhello", "ICY 200 OK\r\n\r\nhello",
            "\r\nHTTP/1.1 200 OK\r\nContent-Length : 5\r\nno colon\r\nA: b\r\n c\r\n\r\nhello\r\n",
            "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 5\r\n\r\nhello",
        ], [false, true])
    func understandsSloppyDevices(reply: String, isDripped: Bool) async throws {
        let script = isDripped ? FerryFaultyServer.Script.raw(reply).dripping(every: .milliseconds(1)) : .raw(reply)
        let server = try await FerryFaultyServer.playing(script + .close)
        #expect(try await session.text(server.url()) == "hello")
    }

    @Test(arguments: [
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok",
        "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok",
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nokHTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nbad",
        "HTTP/1.1 200 OK\r\nKeep-Alive: timeout=1\r\nContent-Length: 2\r\n\r\nok",
    ])
    func closesAConnectionThatShouldNotBeKept(reply: String) async throws {
        let server = try await FerryFaultyServer.playing(.raw(reply))
        for _ in 0..<2 {
            #expect(try await session.text(server.url()) == "ok")
            try await server.wait(timeout: .seconds(20)) { $0.openConnectionCount == 0 }
        }
        #expect(server.connectionCount == 2)
    }

    @Test(arguments: [
        (FerryFaultyServer.Script.reply("all of it").cut(after: 3), FerryError.Code.truncatedBody),
        (.reply(body: .generated(2 << 20)).after(bytes: 1 << 20, .reset), .truncatedBody),
        (.reply(body: .text("all of it"), framing: .chunked).cut(after: 9), .truncatedBody),
        (.reply(body: .text("all of it"), framing: .untilClose).after(bytes: 3, .reset), .truncatedBody),
        (.raw("HTTP/1.1 200 OK\r\nContent-Le") + .close, .connectionLost), (.close, .connectionLost),
        (.reply("ok", headers: ["Content-Length": "2", "Content-Length": "3"]), .malformedMessage),
        (.raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"), .malformedMessage),
        (.raw("HTTP/1.1 101 Switching Protocols\r\n\r\n"), .malformedMessage),
        (.raw("SSH-2.0-OpenSSH\r\n"), .malformedMessage),
        (.reply("ok", headers: ["X-Large": String(repeating: "v", count: 257 << 10)]), .headersTooLarge),
        (.reply(headers: ["Content-Encoding": "gzip"], body: .data(gzipOfHello.dropLast(4))), .decompressionFailed),
    ])
    func neverPassesADamagedReplyForAWholeOne(script: FerryFaultyServer.Script, code: FerryError.Code) async throws {
        let server = try await FerryFaultyServer.playing(script, .reply("ok"))
        let error = try await failure(code, reachedServer: true) { try await session.data(from: server.url("/a")) }
        #expect(error.url == server.url("/a"))
        #expect(try await session.text(server.url()) == "ok")
    }

    @Test func wantsCloseNotifyAfterABodyOfNoStatedLength() async throws {
        let reply = FerryFaultyServer.Script.raw("HTTP/1.1 200 OK\r\n\r\nhello")
        let server = try await FerryFaultyServer.playing(
            reply + .close, reply + .drop, options: .init(tls: .selfSigned))
        let session = FerrySession { $0.tls.roots = server.roots }
        #expect(try await session.text(server.url()) == "hello")
        try await failure(.truncatedBody) { try await session.text(server.url()) }
    }

    @Test func countsEncodedBytesThoughNoCodingWasAskedFor() async throws {
        let server = try await FerryFaultyServer.playing(
            .reply(headers: ["Content-Encoding": "gzip"], body: .data(gzipOfHello)))
        let request = FerryRequest(url: server.url(), headers: ["Accept-Encoding": "identity"])
        #expect(try await session.text(request) == "hello")
        #expect(try await FerrySession { $0.decompressesResponses = false }.data(for: request).body == gzipOfHello)
    }

    @Test(arguments: [FerryHeaders(), ["WWW-Authenticate": "Basic realm=\"shop\""]])
    func deliversA401ForWhichThereIsNoCredential(headers: FerryHeaders) async throws {
        let server = try await FerryFaultyServer.playing(.reply("who?", status: 401, headers: headers))
        let response = try await session.data(from: server.url())
        #expect(response.status == 401)
        #expect(response.body == Data("who?".utf8))
        #expect(server.requests.count == 1)
    }

    @Test func keepsColonsAndUTF8InHeaderValues() async throws {
        let date = "Wed, 21 Oct 2026 07:28:00 GMT"
        let server = try await FerryFaultyServer.playing(
            .reply("ok", headers: ["Expires": date, "Content-Disposition": "attachment; filename=\"报告.txt\""]))
        let response = try await session.data(from: server.url())
        #expect(response.headers["expires"] == date)
        #expect(response.suggestedFilename == "报告.txt")
    }

    // MARK: Uploads

    @Test func holdsTheBodyBackFromAServerThatRefusesTheHead() async throws {
        let server = try await FerryFaultyServer.playing(.reply(status: 403).beforeReadingBody(), .reply("ok"))
        let request = FerryRequest.post(server.url(), .once("a", "b"), headers: ["Expect": "100-continue"])
        #expect(try await session.data(for: request).status == 403)
        #expect(try await session.text(request) == "ok")
        #expect(server.requests.map(\.text) == ["", "ab"])
    }

    @Test func sendsTheBodyToAServerThatIgnoresExpectWithinTheIdleTimeout() async throws {
        let server = try await FerryFaultyServer.playing(.readBody(sendsContinue: false) + .reply("ok"))
        let request = FerryRequest.post(server.url(), headers: ["Expect": "100-continue"])
        #expect(try await session.text(request.limited(idle: .milliseconds(990))) == "ok")
        #expect(server.requests.map(\.text) == ["order"])
    }

    @Test func dropsAnExpectationThatTheServerRejects() async throws {
        let server = try await FerryFaultyServer.playing(.reply(status: 417).beforeReadingBody(), .reply("ok"))
        #expect(try await session.text(.post(server.url(), headers: ["Expect": "100-continue"])) == "ok")
        #expect(server.requests.map { $0.headers["expect"] } == ["100-continue", nil])
    }

    @Test(arguments: [FerryFaultyServer.Script.stall, .close, .reset])
    func hearsARefusalDuringAnUpload(ending: FerryFaultyServer.Script) async throws {
        let server = try await FerryFaultyServer.playing(.readBody(upTo: 100_000) + .reply("no", status: 413) + ending)
        let response = try await session.data(for: .post(server.url(), .endless))
        #expect(response.status == 413)
        #expect(response.body == Data("no".utf8))
    }

    @Test func finishesAnUploadAfterAnEarlySuccess() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok").beforeReadingBody())
        #expect(try await session.text(.post(server.url(), .generated(12 << 20))) == "ok")
        try await server.wait { $0.requests.first?.isComplete == true }
        #expect(server.requests.map(\.bodyLength) == [12 << 20])
    }

    @Test func neverCompletesARequestWhoseBodyFails() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok"))
        let (chunks, feed) = AsyncThrowingStream.makeStream(of: Data.self)
        feed.yield(Data("start".utf8))
        feed.finish(throwing: Mishap())
        let error = try await failure(.requestBodyFailed) {
            try await session.data(for: .post(server.url(), .stream(chunks)))
        }
        #expect(error.cause is Mishap)
        for length: Int64 in [3, 5] {
            let body = FerryBody.stream(Pieces([Data("abc".utf8), Data("d".utf8)]), length: length)
            try await failure(.bodyLengthMismatch) { try await session.data(for: .post(server.url(), body)) }
        }
        try await server.wait { $0.openConnectionCount == 0 }
        #expect(!server.requests.contains { $0.isComplete })
    }
}

private let gzipOfHello = Data([
    0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 0xCB, 0x48, 0xCD, 0xC9, 0xC9, 7, 0, 0x86, 0xA6, 0x10, 0x36, 5, 0, 0, 0,
])
