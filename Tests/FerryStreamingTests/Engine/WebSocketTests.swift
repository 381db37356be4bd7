import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// Against Python's websockets.
@Suite(.serialized) struct WebSocketTests {
    let session = FerrySession()
    let server: PythonServer

    init() async throws { server = try await PythonServer.webSockets() }

    func open(_ path: String = "/", options: FerryWebSocket.Options = .init()) async throws -> FerryWebSocket {
        try await session.webSocket(to: server.url(path, scheme: "ws"), options: options)
    }

    /// Without compression, so that only the receiver limits the server's speed.
    func openFlood() async throws -> FerryWebSocket {
        var options = FerryWebSocket.Options()
        options.usesCompression = false
        return try await open("/flood", options: options)
    }

    func serverPrints(_ text: String) async throws {
        try await eventually("the server to print \(text)") { server.process.output.contains(text) }
    }

    @Test func echoesEverySizeOverBothSchemesAndClosesWithAReason() async throws {
        let secure = try await PythonServer.webSockets(certificate: .good)
        let refusal = await failure { try await self.session.webSocket(to: secure.url(scheme: "wss")) }
        #expect(refusal?.code == .certificateUntrusted)
        var configuration = FerrySession.Configuration()
        configuration.tls.roots = .file(try await TestPKI.shared.ca)
        let session = FerrySession(configuration: configuration)
        for (peer, scheme) in [(server, "ws"), (secure, "wss")] {
            let socket = try await session.webSocket(
                to: peer.url(scheme: scheme), options: .init(subprotocols: ["other", "chat"]))
            #expect(socket.subprotocol == "chat")
            for size in [0, 1, 13, 125, 126, 65535, 65536, 131_072, 131_073, 3_000_001] {
                let data = try await FerryBody.generated(Int64(size)).collect(upTo: size)
                for message in [FerryWebSocket.Message.binary(data), .text(String(repeating: "€", count: size / 3))] {
                    try await socket.send(message)
                    #expect(try await socket.receive() == message)
                }
            }
            try await socket.ping()
            try await socket.close(code: 4000, reason: "dône")
            #expect(try await socket.receive() == nil && socket.closure?.code == 4000)
            #expect(await failure { try await socket.send("late") }?.code == .webSocketClosed)
            try await eventually { peer.process.output.contains("closed 4000 dône") }
        }
        #expect(session.tasks.isEmpty)
    }

    @Test func joinsFragmentsAndReportsHowTheServerClosed() async throws {
        let orderly = await drain(try await open("/fragments"))
        #expect(orderly.elements == [.text("aéc"), .binary(Data("12".utf8))] && orderly.error == nil)

        let socket = try await open("/refuse")
        let refused = await drain(socket)
        #expect(refused.elements == [.text("last")] && refused.error?.ferryCode == .webSocketClosed)
        #expect(socket.closure == .init(code: 4001, reason: "not you"))
        try await serverPrints("closed 4001")
    }

    @Test func theHandshakePassesRedirectsChallengesAndCookies() async throws {
        let gate = try await FerryFaultyServer()
        gate.on(
            "/", .reply(status: 401, headers: ["WWW-Authenticate": "Basic realm=\"r\""]),
            .reply(status: 307, headers: ["Location": "\(server.url("/headers"))", "Set-Cookie": "a=1"]))
        let url = try #require(URL(string: "ws://u:p@127.0.0.1:\(gate.port)/"))
        var request = FerryRequest(url: url, headers: ["Origin": "https://app.test"])
        request.passwordPolicy = .afterChallenge
        let socket = try await session.webSocket(for: request)
        guard case .text(let headers) = try await socket.receive() else { throw FixtureError("no text came") }
        #expect(gate.requests.last?.headers["Authorization"] == "Basic dTpw")
        #expect(headers.contains("Origin: https://app.test") && !headers.contains("Authorization"))
        #expect(headers.contains("Cookie: a=1"))
    }

    @Test func answersPingsWhileNobodyReceives() async throws {
        let socket = try await open("/ping")
        try await serverPrints("ponged")
        #expect(try await socket.receive() == nil)
    }

    @Test func concurrentSendersDoNotMixTheirFragments() async throws {
        let socket = try await open()
        let messages = (0..<20).map { FerryWebSocket.Message.binary(Data(repeating: $0, count: 300_000)) }
        async let echoes = drain(socket.prefix(messages.count))
        try await withThrowingDiscardingTaskGroup { group in
            for message in messages { group.addTask { try await socket.send(message) } }
        }
        #expect(Set(await echoes.elements) == Set(messages))
    }

    @Test func aSlowReceiverHoldsTheServerBackAndLosesNothing() async throws {
        let socket = try await openFlood()
        try await serverPrints("sent 10\n")
        try await Task.sleep(for: .milliseconds(500))
        #expect(!server.process.output.contains("sent 999"))
        let result = await drain(socket)
        #expect(result.elements.count == 1000 && result.error == nil)
    }

    @Test func closesAlthoughNobodyReceivesAndOwnsUpToWhatWasDropped() async throws {
        let socket = try await openFlood()
        try await serverPrints("sent 20\n")
        try await socket.close()
        #expect(await drain(socket).error?.ferryCode == .webSocketClosed)
    }

    @Test func aMessageOverTheLimitClosesWith1009() async throws {
        var options = FerryWebSocket.Options()
        options.maximumMessageBytes = 3
        let socket = try await open(options: options)
        try await socket.send("four")
        #expect(await failure { try await socket.receive() }?.code == .bodyTooLarge)
        try await serverPrints("closed 1009")
    }

    @Test func aCancelledReceiveOrABadCloseLeavesTheSocketOpen() async throws {
        let socket = try await open(options: .init(keepAliveInterval: .milliseconds(700)))
        let receiver = Task { try await socket.receive() }
        try await Task.sleep(for: .milliseconds(1500))
        receiver.cancel()
        await #expect(throws: CancellationError.self) { try await receiver.value }
        #expect(await failure { try await socket.close(code: 1006) }?.code == .invalidRequest)
        let long = String(repeating: "é", count: 62)
        #expect(await failure { try await socket.close(reason: long) }?.code == .invalidRequest)
        try await socket.send("still here")
        #expect(try await socket.receive() == .text("still here"))
    }

    @Test func theSessionListsAndCancelsItAndDroppingItClosesIt() async throws {
        let socket = try await open()
        async let received = drain(socket)
        #expect(session.tasks.map(\.originalRequest.url.scheme) == ["ws"])
        session.cancelAll()
        #expect(await received.error is CancellationError)
        _ = try await open()
        try await eventually { server.process.output.components(separatedBy: "closed 1001").count == 3 }
        #expect(session.tasks.isEmpty)
    }
}
