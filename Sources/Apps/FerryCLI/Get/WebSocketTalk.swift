import Ferry
import FoundationEssentials
import Glibc
import Synchronization

/// Prints a WebSocket's messages, a line each, and sends it the lines of standard input.
final class WebSocketTalk: Sendable {
    struct Options {
        let keepsOpen: Bool
        /// How many replies are required, or nil for one per input line.
        let replyCount: Int?
        /// How long the server may be silent while an answer is missing.
        let idleTimeout: Duration?

        init(_ arguments: Arguments, idleTimeout: Duration?) throws {
            keepsOpen = arguments[.keepOpen]
            // At a terminal the default is to require no replies: the user sees them, and decides when to end the
            // input.
            replyCount = try arguments.integer(.replies) ?? (isatty(STDIN_FILENO) == 1 ? 0 : nil)
            self.idleTimeout = idleTimeout
        }
    }

    private struct State {
        var lineCount: Int = 0
        /// Nil until the first line is sent, since earlier messages are not replies.
        var replyCount: Int?
        /// `never` while a message is being written, which can take long if the output is read slowly.
        var quietSince: Uptime = .now
        var hasTimedOut: Bool = false
    }

    /// The first line waits this long after the socket opens, so that a greeting is not taken for its answer.
    private static let greetingTime: Duration = .milliseconds(250)
    /// Once the answers have come, further messages are awaited until the server has been silent for this long.
    private static let lingerTime: Duration = .seconds(2)

    private let socket: FerryWebSocket
    private let sink: Sink
    private let options: Options
    private let opened: Uptime = .now
    private let state = Mutex(State())

    init(on socket: FerryWebSocket, to sink: Sink, options: Options) {
        self.socket = socket
        self.sink = sink
        self.options = options
    }

    func run() async throws {
        try await withThrowingTaskGroup(of: Bool.self) { group in
            group.addTask {
                try await self.printMessages()
                return true
            }
            group.addTask {
                if try await self.sendInput() > 0, !self.options.keepsOpen { try await self.closeWhenQuiet() }
                return false
            }
            while let isOver = try await group.next(), !isOver {}
            group.cancelAll()
        }
        // The reply to the server's close frame must be sent before the process exits.
        try await socket.close()
        try checkReplies()
    }

    private func printMessages() async throws {
        for try await message in socket {
            state.withLock { state in
                state.replyCount? += 1
                state.quietSince = .never
            }
            try sink.write(Data((Self.line(for: message) + "\n").utf8))
            state.withLock { $0.quietSince = .now }
        }
    }

    /// Returns how many lines there were. A failure of the socket is left to the receiver, which has more to print.
    private func sendInput() async throws -> Int {
        do {
            for try await line in Source(path: "-").body.lines {
                state.withLock { $0.lineCount += 1 }
                if state.withLock({ $0.replyCount == nil }) {
                    try await Task.sleep(for: max(.zero, opened.after(Self.greetingTime) - .now))
                    state.withLock { $0.replyCount = 0 }
                }
                guard (try? await socket.send(line)) != nil else { break }
            }
        } catch let error as FerryError where [.bodyTooLarge, .decodingFailed].contains(error.code) {
            // "The body" would be taken for something that the server sent.
            throw Failure(error.message.replacing("the body", with: "standard input"))
        }
        return state.withLock { $0.lineCount }
    }

    private func closeWhenQuiet() async throws {
        let inputEnded: Uptime = .now
        var isOver: Bool = false
        while !isOver {
            try await Task.sleep(for: .milliseconds(100))
            isOver = state.withLock { state in
                let isAnswered: Bool = state.replyCount ?? 0 >= options.replyCount ?? state.lineCount
                let limit: Duration? = isAnswered ? Self.lingerTime : options.idleTimeout
                guard max(state.quietSince, inputEnded).after(limit) <= .now else { return false }
                state.hasTimedOut = !isAnswered
                return true
            }
        }
        try? await socket.close()
    }

    private func checkReplies() throws {
        let state: State = state.withLock { $0 }
        let count: Int = state.replyCount ?? 0
        let expected: Int = options.replyCount ?? state.lineCount
        guard state.lineCount > 0, count < expected else { return }
        let shortfall: String = count == 0 ? "no answer" : "\(count) of \(expected) answers"
        let advice: String = "If no more are due, add --replies \(count)"
        if state.hasTimedOut {
            throw Failure(
                "The server sent \(shortfall), and was silent for \((options.idleTimeout ?? .zero).spelledOut)",
                advice: "\(advice), or else raise --idle-timeout", status: .timedOut)
        }
        let cause: String = "The server closed the WebSocket after \(shortfall)"
        // A server that has answered may close in answer to the last line.
        guard count > 0, options.replyCount == nil else { throw Failure(cause, advice: advice) }
        Console.shared.warn(cause)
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
