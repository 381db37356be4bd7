import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryStreaming

@Suite struct WebSocketCompressionTests {
    let session = FerrySession()

    @Test(arguments: [true, false]) func pythonsServerEchoesMessagesOfEveryKind(usesCompression: Bool) async throws {
        let server = try await PythonServer.webSockets()
        var options = FerryWebSocket.Options()
        options.usesCompression = usesCompression
        let socket = try await session.webSocket(to: server.url(scheme: "ws"), options: options)
        #expect(socket.response.headers.contains("Sec-WebSocket-Extensions") == usesCompression)
        var generator = SeededGenerator(seed: 7)
        let noise = Data((0..<140_000).map { _ in UInt8.random(in: 0...255, using: &generator) })
        let messages: [FerryWebSocket.Message] = [
            .text(""), .text("short"), .text(String(repeating: "aé🚢", count: 60_000)), .binary(noise),
            .binary(Data(count: 128 << 10) + noise), .binary(Data(count: 256 << 10)), .text("short"),
        ]
        for message in messages {
            try await socket.send(message)
            #expect(try await socket.receive() == message)
        }
    }

    @Test func theLimitAppliesToTheInflatedSize() async throws {
        let server = try await PythonServer.webSockets()
        var options = FerryWebSocket.Options()
        options.maximumMessageBytes = 100_000
        let socket = try await session.webSocket(to: server.url(scheme: "ws"), options: options)
        try await socket.send(Data(count: 100_000))
        #expect(try await socket.receive() == .binary(Data(count: 100_000)))
        try await socket.send(Data(count: 100_001))
        #expect(await failure { try await socket.receive() }?.code == .bodyTooLarge)
    }

    @Test func inflatesNoFurtherAheadThanTheInboxHolds() async throws {
        let server = try await FerryFaultyServer()
        let large = try #require(MessageDeflater(windowBits: 15)).compress(Data(count: 2 << 20), isLast: true)
        let bytes = frame(0xC2, large) + frame(0xC2, large) + frame(0x88, [3, 0xE8])
        server.acceptWebSocket(
            fields: ["Sec-WebSocket-Extensions": "permessage-deflate"], then: .raw(Data(bytes)) + .stall)
        let socket = try await session.webSocket(to: server.url())
        #expect(try await socket.receive() == .binary(Data(count: 2 << 20)))
        try await socket.send("The close has not been reached, so the socket is still open")
        #expect(socket.closure == nil)
        #expect(try await socket.receive() == .binary(Data(count: 2 << 20)))
        #expect(try await socket.receive() == nil)
    }

    @Test(arguments: [(15, 255, false), (15, 256, true), (9, 4000, true), (8, 4000, false)])
    func compressesOnlyWhatGains(windowBits: Int, size: Int, isCompressed: Bool) throws {
        var outbox = WebSocketOutbox(
            compression: PerMessageDeflate(accepting: "permessage-deflate; client_max_window_bits=\(windowBits)"))
        outbox.add(Data(count: size), as: .binary, from: Promise())
        let next = outbox.next()
        let frame = try #require(next).frame
        #expect(frame.isCompressed == isCompressed && (frame.payload.count < size) == isCompressed)
    }

    @Test(arguments: [
        ("permessage-deflate", true),
        ("permessage-deflate ; server_max_window_bits = \"8\"; client_no_context_takeover", true),
        ("permessage-deflate; client_max_window_bits", false), ("permessage-deflate; server_max_window_bits=16", false),
        ("permessage-deflate; server_no_context_takeover; server_no_context_takeover", false),
        ("permessage-deflate; level=9", false), ("permessage-deflate, permessage-deflate", false),
    ])
    func checksTheServersTerms(field: String, isValid: Bool) async throws {
        let server = try await FerryFaultyServer()
        server.acceptWebSocket(fields: ["Sec-WebSocket-Extensions": field], then: .stall)
        #expect(
            await failure { try await session.webSocket(to: server.url()) }?.code
                == (isValid ? nil : .webSocketHandshakeFailed))
    }
}
