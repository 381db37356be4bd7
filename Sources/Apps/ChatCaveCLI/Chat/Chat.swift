import ChatCaveKit
import Ferry
import FerryCommandLine
import FoundationEssentials

/// A live chat in one room: it shows what comes, and sends what is typed, in order and through outages.
actor Chat {
    private enum Job {
        case post(String)
        case listMembers
        case leave
    }

    static let help: [String] = [
        "Enter sends, and Alt-Enter breaks a line.",
        "/who lists members, /leave leaves the room, /quit or Control-D ends.",
    ]

    private let service: ChatCaveService
    private let room: Chatroom
    private let own: Chatter
    private var screen: ChatScreen
    private let jobs: (stream: AsyncStream<Job>, continuation: AsyncStream<Job>.Continuation) = AsyncStream.makeStream()
    private var unsent: [String] = []
    private var isOffline: Bool = false
    private var isPostFailing: Bool = false
    private var isLeaving: Bool = false

    init(service: ChatCaveService, room: Chatroom, as own: Chatter, on screen: ChatScreen) {
        (self.service, self.room, self.own, self.screen) = (service, room, own, screen)
    }

    func run(after history: [Message]) async throws {
        defer {
            screen.close()
            for text in unsent { Console.shared.warn("not known to be sent: \(text)") }
        }
        try note("\(room.name), as \(own.name). /help lists the commands.")
        for message in history { try show(message) }
        try await withThrowingTaskGroup(of: Bool.self) { group in
            defer { group.cancelAll() }
            group.addTask {
                try await self.receive(since: history.last?.id ?? Message.beginning)
                return false
            }
            group.addTask {
                try await self.readKeys()
                return false
            }
            // This ends when the typing has, and all that was typed is sent.
            group.addTask {
                try await self.doJobs()
                return true
            }
            while try await group.next() == false {}
        }
    }

    private func receive(since id: Message.ID) async throws {
        do {
            for try await update in service.follow(room.id, since: id).updates {
                switch update {
                case .message(let message): try show(message)
                case .connection(let connection):
                    isOffline = connection.state == .offline
                    try draw()
                }
            }
        } catch ChatCaveError.Code.notAllowed where isLeaving {}
    }

    private func readKeys() async throws {
        defer { jobs.continuation.finish() }
        var decoder: KeyDecoder = KeyDecoder()
        for try await chunk in FerryBody.standardInput {
            for key in decoder.decode(chunk) {
                guard try !press(key) else { continue }
                if isOffline || isPostFailing, !unsent.isEmpty {
                    try note("Ending once all is sent. Control-C ends at once.")
                }
                return
            }
            try draw()
        }
    }

    /// Returns false when the typing is over.
    private func press(_ key: Key) throws -> Bool {
        switch key {
        case .endOfInput where screen.editor.text.isEmpty: return false
        case .suspend: screen.suspend()
        case .enter:
            let line: String = screen.editor.text
            screen.editor.clear()
            return try enter(line)
        default: screen.editor.apply(key)
        }
        return true
    }

    private func enter(_ line: String) throws -> Bool {
        let words: [Substring] = line.split(whereSeparator: \.isWhitespace)
        switch words {
        case []: break
        case _ where line.first != "/": send(line)
        case ["/quit"]: return false
        case ["/leave"]:
            jobs.continuation.yield(.leave)
            return false
        case ["/who"]: jobs.continuation.yield(.listMembers)
        case ["/help"]: for line in Self.help { try note(line) }
        case _ where words.count == 1 && line.count > 1 && line.dropFirst().allSatisfy(\.isLetter):
            try note("There is no command \(line). To send it, put a space first.")
        default: send(line)
        }
        return true
    }

    private func send(_ text: String) {
        unsent.append(text)
        jobs.continuation.yield(.post(text))
    }

    private func doJobs() async throws {
        for await job in jobs.stream {
            switch job {
            case .post(let text): try await post(text)
            case .listMembers: try await listMembers()
            case .leave:
                isLeaving = true
                try await service.leave(room.id)
                try note("You left \(room.name).")
            }
        }
        try Task.checkCancellation()
    }

    private func listMembers() async throws {
        do {
            try note("Members: " + (try await service.chatters(in: room.id)).map(\.name).joined(separator: ", "))
        } catch let error as ChatCaveError where error.isOutage {
            try note("Cannot list the members: \(error)")
        }
    }

    private func post(_ text: String) async throws {
        let key: UUID = UUID()
        while true {
            do {
                try await service.post(text, to: room.id, key: key)
                break
            } catch let error as ChatCaveError where error.isOutage {
                isPostFailing = true
                try draw()
                try await Task.sleep(for: .seconds(1))
            } catch let error as ChatCaveError where error.code == .invalidInput {
                // It is given back to be mended, or shown if something else is being typed.
                let isFree: Bool = screen.editor.text.isEmpty
                if isFree { for scalar in text.unicodeScalars { screen.editor.apply(.text(scalar)) } }
                try note("Not sent: \(error)\(isFree ? "" : " (\(text))")")
                break
            }
        }
        unsent.removeFirst()
        isPostFailing = false
        try draw()
    }

    private func show(_ message: Message) throws {
        try draw(adding: message.text(on: screen.terminal, ownName: own.name))
    }

    private func note(_ text: String) throws { try draw(adding: screen.terminal.paint(text.terminalSafe, .gray)) }

    private func draw(adding line: String? = nil) throws {
        let waiting: String? = (isOffline || isPostFailing) && !unsent.isEmpty ? "\(unsent.count) unsent" : nil
        screen.status = [isOffline ? "offline" : nil, waiting].compactMap { $0 }.joined(separator: ", ")
        try screen.draw(adding: line)
    }
}

extension ChatCaveError {
    /// The server has answered before, so what answers in its place, such as a network's sign-in page, will pass too.
    fileprivate var isOutage: Bool { isTemporary || code == .unexpectedReply }
}
