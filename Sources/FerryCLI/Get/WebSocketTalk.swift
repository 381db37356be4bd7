import Ferry
import FoundationEssentials
import Synchronization

/// Prints a WebSocket's messages, a line each, and sends it the lines of standard input.
final class WebSocketTalk: Sendable {
    /// When the input has ended, the server's replies are awaited until it has been silent for this long.
    private static let patience: Duration = .seconds(1)

    private let socket: FerryWebSocket
    private let sink: Sink
    /// Odd while a message is being written, which a slow reader can draw out.
    private let activity: Atomic<Int> = Atomic(0)

    init(on socket: FerryWebSocket, to sink: Sink) { (self.socket, self.sink) = (socket, sink) }

    func run(keepsOpen: Bool) async throws {
        try await withThrowingTaskGroup(of: Bool.self) { group in
            group.addTask {
                try await self.printMessages()
                return true
            }
            group.addTask {
                if try await self.sendInput() > 0, !keepsOpen { try await self.closeWhenQuiet() }
                return false
            }
            while let isOver = try await group.next(), !isOver {}
            group.cancelAll()
        }
        // The answer to the server's close must be out before the process ends.
        try await socket.close()
    }

    private func printMessages() async throws {
        for try await message in socket {
            activity.add(1, ordering: .relaxed)
            try sink.write(Data((Self.line(for: message) + "\n").utf8))
            activity.add(1, ordering: .relaxed)
        }
    }

    /// Returns how many lines there were. A failure of the socket is left to the receiver, which has more to print.
    private func sendInput() async throws -> Int {
        var count: Int = 0
        do {
            for try await line in Source(path: "-").body.lines {
                count += 1
                guard (try? await socket.send(line)) != nil else { break }
            }
        } catch let error as FerryError where [.bodyTooLarge, .decodingFailed].contains(error.code) {
            // "The body" would be taken for something that the server sent.
            throw Failure(error.message.replacing("the body", with: "standard input"))
        }
        return count
    }

    private func closeWhenQuiet() async throws {
        var seen: Int
        repeat {
            seen = activity.load(ordering: .relaxed)
            try await Task.sleep(for: Self.patience)
        } while !seen.isMultiple(of: 2) || seen != activity.load(ordering: .relaxed)
        try? await socket.close()
    }

    /// Line breaks become spaces, which leaves JSON as it was.
    private static func line(for message: FerryWebSocket.Message) -> String {
        switch message {
        case .text(let text):
            String(decoding: text.utf8.map { $0 == 0x0A || $0 == 0x0D ? 0x20 : $0 }, as: UTF8.self).terminalSafe
        case .binary(let data):
            "base64:" + data.base64EncodedString()
        }
    }
}
