import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// What a WebSocket does on either transport, against Python's websockets.
@Suite(.serialized) struct WebSocketSessionTests {
    let session = FerrySession()
    let server: PythonServer

    init() async throws { server = try await PythonServer.webSockets() }

    @Test func messagesAndPingsAreAnsweredAndTheCloseHasItsReason() async throws {
        var options = FerryWebSocket.Options()
        options.subprotocols = ["chat"]
        let socket = try await session.webSocket(to: server.url(scheme: "ws"), options: options)
        #expect(socket.subprotocol == "chat")
        for message in [FerryWebSocket.Message.text("é"), .binary(Data([0, 255])), .text("again")] {
            try await socket.send(message)
            #expect(try await socket.receive() == message)
            try await socket.ping()
        }
        try await socket.close(code: .goingAway, reason: "bye")
        try await eventually("the server to see the close") { server.process.output.contains("closed 1001 bye") }
    }

    @Test func theHandshakeCarriesTheSessionsFields() async throws {
        var configuration = FerrySession.Configuration()
        configuration.headers["X-Crew"] = "deck"
        let server = try await FerryFaultyServer()
        server.on("/", .reply(status: 307, headers: ["Location": "/in", "Set-Cookie": "a=1"]))
        server.on("/in", .reply(status: 403))
        let error = await failure { try await FerrySession(configuration: configuration).webSocket(to: server.url()) }
        #expect(error?.code == .unacceptableStatus && error?.response?.status == 403)
        #expect(server.requests.map { $0.headers["X-Crew"] } == ["deck", "deck"])
        #expect(server.requests.map { $0.headers["Cookie"] } == [nil, "a=1"])
    }

    @Test func aServerThatDiesIsAnError() async throws {
        let socket = try await session.webSocket(to: server.url(scheme: "ws"))
        try await server.process.stop()
        #expect(await failure { try await socket.receive() }?.code == .connectionLost)
    }

    @Test func invalidatingTheSessionEndsAReceive() async throws {
        let socket = try await session.webSocket(to: server.url(scheme: "ws"))
        let receiver = Task { try await socket.receive() }
        session.invalidateAndCancel()
        await #expect(throws: (any Error).self) { try await receiver.value }
        try await eventually("the server to see the close") { server.process.output.contains("closed 1001") }
    }
}
