import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct WebSocketFaultTests {
    let session = FerrySession()
    let server: FerryFaultyServer

    init() async throws { server = try await FerryFaultyServer() }

    @Test(arguments: [
        ["Upgrade": "h2c"], ["Connection": "keep-alive"], ["Sec-WebSocket-Accept": "AAAA"],
        ["Sec-WebSocket-Extensions": "x-webkit-deflate-frame"], ["Sec-WebSocket-Protocol": "chat"],
    ])
    func refusesAWrongHandshake(fields: [String: String]) async throws {
        server.acceptWebSocket(fields: fields, then: .stall)
        #expect(await failure { try await session.webSocket(to: server.url()) }?.code == .webSocketHandshakeFailed)
        try await server.wait { $0.openConnectionCount == 0 }
        #expect(session.tasks.isEmpty)
    }

    @Test func aRefusalCarriesTheResponse() async throws {
        server.on("/", .reply("members only", status: 403))
        let error = await failure { try await session.webSocket(to: server.url()) }
        #expect(error?.code == .unacceptableStatus && error?.response?.body == Data("members only".utf8))
    }

    @Test func refusesABadRequestBeforeConnecting() async throws {
        let post = FerryRequest(url: server.url(), method: .post)
        #expect(await failure { try await session.webSocket(for: post) }?.code == .invalidRequest)
        let spaced = FerryWebSocket.Options(subprotocols: ["a b"])
        #expect(
            await failure { try await session.webSocket(to: server.url(), options: spaced) }?.code == .invalidRequest)
        let ftp = URL.loopback(scheme: "ftp", port: server.port, path: "/")
        #expect(await failure { try await session.webSocket(to: ftp) }?.code == .unsupportedScheme)
        #expect(server.connectionCount == 0)
    }

    static let endings: [(FerryFaultyServer.Script, FerryError.Code)] = [
        (.close, .connectionLost), (.reset, .connectionLost), (.raw(Data([0x81, 5, 0x61])) + .close, .connectionLost),
        (.raw(Data([0x81, 1, 0xFF])) + .stall, .malformedMessage),
        (.raw(Data([0x88, 2, 3, 0xF3])) + .stall, .webSocketClosed),
    ]

    @Test(arguments: endings.indices) func anAbnormalEndIsAnErrorAfterWhatCameWhole(index: Int) async throws {
        server.acceptWebSocket(then: .raw(Data(frame(0x81, "a".utf8))) + Self.endings[index].0)
        let socket = try await session.webSocket(to: server.url())
        let result = await drain(socket)
        #expect(result.elements == [.text("a")] && result.error?.ferryCode == Self.endings[index].1)
        #expect(await failure { try await socket.send("b") }?.code == Self.endings[index].1)
        try await server.wait { $0.openConnectionCount == 0 }
    }

    @Test func everyWaitForADeadServerEnds() async throws {
        server.acceptWebSocket(then: .stall)
        var options = FerryWebSocket.Options(keepAliveInterval: .milliseconds(20))
        let probed = try await session.webSocket(to: server.url(), options: options)
        #expect(await failure { try await probed.receive() }?.code == .idleTimedOut)

        (options.keepAliveInterval, options.closeTimeout) = (nil, .milliseconds(20))
        let closing = try await session.webSocket(to: server.url(), options: options)
        #expect(await failure { try await closing.close() }?.code == .idleTimedOut)

        var request = FerryRequest(url: server.url())
        request.timeouts.idle = .seconds(1)
        let stuck = try await session.webSocket(for: request)
        #expect(await failure { try await stuck.ping() }?.code == .idleTimedOut)
        #expect(await failure { try await stuck.send(Data(count: 32 << 20)) }?.code == .idleTimedOut)

        request.timeouts = FerryTimeouts(total: .milliseconds(300))
        #expect(await failure { try await session.webSocket(for: request).receive() }?.code == .totalTimedOut)
        #expect(session.tasks.isEmpty)
    }
}
