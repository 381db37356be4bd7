import Ferry
import FerryTestSupport
import FerryTesting
import Foundation

/// The elements that a sequence gave, and the error that ended it.
func drain<Source: AsyncSequence>(_ source: Source) async -> (elements: [Source.Element], error: (any Error)?) {
    var elements: [Source.Element] = []
    do {
        for try await element in source { elements.append(element) }
        return (elements, nil)
    } catch {
        return (elements, error)
    }
}

func failure(_ work: () async throws -> some Any) async -> FerryError? {
    do {
        _ = try await work()
        return nil
    } catch {
        return error as? FerryError
    }
}

extension Error {
    var ferryCode: FerryError.Code? { (self as? FerryError)?.code }
}

extension FerryFaultyServer.Script {
    static func events(_ text: String) -> Self { .events(.text(text, mediaType: nil)) }

    static func events(_ body: FerryBody) -> Self {
        .reply(headers: ["Content-Type": "text/event-stream; charset=utf-8"], body: body, framing: .chunked)
    }

    /// An event stream that stays open after `text`.
    static func openEvents(_ text: String) -> Self { .events(text).after(bytes: Int64(text.utf8.count), .stall) }
}

extension FerryFaultyServer {
    /// Accepts a WebSocket, with `fields` in place of the right ones, and then plays `script`.
    func acceptWebSocket(at path: String = "/", fields: [String: String] = [:], then script: Script) {
        on(path) { request in
            let proof = WebSocketHandshake.proof(for: request.headers["Sec-WebSocket-Key"] ?? "") ?? ""
            let right = ["Upgrade": "WebSocket", "Connection": "upgrade", "Sec-WebSocket-Accept": proof]
            let lines = right.merging(fields) { $1 }.map { "\($0): \($1)\r\n" }.joined()
            return .raw("HTTP/1.1 101 Switching Protocols\r\n\(lines)\r\n") + script
        }
    }
}

/// A frame as a server sends it.
func frame(_ first: UInt8, _ payload: some Collection<UInt8> = [UInt8]()) -> [UInt8] {
    let wide = withUnsafeBytes(of: UInt64(payload.count).bigEndian) { Array($0) }
    if payload.count < 126 { return [first, wide[7]] + payload }
    return (payload.count < 65536 ? [first, 126] + wide[6...] : [first, 127] + wide) + Array(payload)
}

/// `bytes` whole, cut in two at each place, a byte at a time, and cut at random.
func cuttings(of bytes: [UInt8], using generator: inout SeededGenerator) -> [[[UInt8]]] {
    var ways = (0...bytes.count).map { [Array(bytes[..<$0]), Array(bytes[$0...])] } + [bytes.map { [$0] }]
    for _ in 0..<5 {
        let places = [0] + (0..<6).map { _ in Int.random(in: 0...bytes.count, using: &generator) }.sorted()
        ways.append(zip(places, places.dropFirst() + [bytes.count]).map { Array(bytes[$0..<$1]) })
    }
    return ways
}
