import Ferry
import FoundationEssentials

@testable import FerryClient

extension Target {
    static let webSocket = Target(
        name: "websocket",
        binaries: {
            [
                [0x01, 1, 0xC3, 0x89, 1, 7, 0x80, 1, 0xA9, 0x88, 4, 3, 0xE8, 0x6F, 0x6B],
                [0xC1, 7, 0xF2, 0x48, 0xCD, 0xC9, 0xC9, 7, 0, 0x42, 2, 0xF2, 0, 0x80, 3, 0x11, 0, 0],
                [0x82, 126, 0, 126] + Array(repeating: 1, count: 126), [0x8A, 0, 0x82, 127, 0, 0, 0, 0, 0, 1, 0, 0],
            ]
        },
        check: { input in
            let limit: Int = input.count % 3 == 0 ? 40 : 1 << 20
            let whole = Frames([input], limit: limit)
            expectEqual(whole, Frames(input.pieces, limit: limit), "cuts change nothing")
            for case .message(.binary(let data)) in whole.events { expect(data.count <= limit, "the limit holds") }

            let sent = Frames([unmasked(WebSocketFrame(.binary, Data(input)))], limit: .max)
            expectEqual(sent.events, [.message(.binary(Data(input)))], "a frame that is written can be read")
        })

    /// A client's frame as a server would send it.
    private static func unmasked(_ frame: WebSocketFrame) -> [UInt8] {
        let bytes: [UInt8] = Array(frame.encoded(maskedWith: 0x0102_0304))
        let length: UInt8 = bytes[1] & 0x7F
        let headSize: Int = length == 126 ? 4 : length == 127 ? 10 : 2
        let payload: [UInt8] = bytes.dropFirst(headSize + 4).enumerated().map { $1 ^ UInt8($0 % 4 + 1) }
        return [bytes[0], length] + Array(bytes[2..<headSize]) + payload
    }
}

private struct Frames: Equatable {
    var events: [WebSocketDecoder.Event] = []
    var violation: WebSocketDecoder.Violation?

    init(_ chunks: [[UInt8]], limit: Int) {
        var decoder = WebSocketDecoder(maximumMessageBytes: limit, acceptsCompression: true)
        for chunk in chunks {
            do {
                try chunk.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                    var input: UnsafeRawBufferPointer = bytes
                    while !isClosed, let event = try decoder.next(from: &input) { events.append(event) }
                }
            } catch {
                violation = error as? WebSocketDecoder.Violation
                return
            }
        }
    }

    private var isClosed: Bool { if case .close = events.last { true } else { false } }
}
