import ChatCaveKit
import Ferry
import FerryCommandLine
import FoundationEssentials

/// A live chat in one room. This file starts its tasks and reads the keyboard; the extensions receive and send.
actor Chat {
    enum Job {
        case post(DraftFile.Unsent)
        case request(ChatInput.Request)
    }

    /// What the reader chooses at a pause in the unread messages.
    enum Paging {
        case more
        case latest
    }

    typealias Queue<Element> = (stream: AsyncStream<Element>, continuation: AsyncStream<Element>.Continuation)

    let client: Client
    let room: Chatroom
    let style: MessageStyle
    let jobs: Queue<Job> = AsyncStream.makeStream()
    let paging: Queue<Paging> = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
    /// Wakes the task that moves the read mark.
    let readChanges: Queue<Void> = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))

    var screen: ChatScreen
    var backlog: Backlog
    var unsent: [DraftFile.Unsent]
    /// The newest message that the room is known to have. The server uses it to verify that this is still the same
    /// room.
    var anchor: Message?
    var lastShown: Message?
    var lastMarked: Message?
    /// The user's latest messages, oldest first, for `/delete`.
    var ownMessages: [Message] = []
    var isPaused: Bool = false
    var isOffline: Bool = false
    var isPostFailing: Bool = false
    var isLeaving: Bool = false

    private let drafts: DraftStore
    private let draftChanges: Queue<Void> = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
    private var isSavingFailing: Bool = false

    var service: ChatCaveService { client.service }

    init(client: Client, room: Chatroom, newest: Message?, as own: Chatter, drafts: DraftStore, on screen: ChatScreen) {
        self.client = client
        self.room = room
        self.drafts = drafts
        self.screen = screen
        self.screen.editor = LineEditor(drafts.restored.draft)
        style = MessageStyle(own: own)
        backlog = Backlog(of: room, newest: newest)
        unsent = drafts.restored.unsent
        anchor = newest
    }

    /// - Parameter others: The other rooms, whose unread counts are shown at the start.
    func run(beside others: [Chatroom]) async throws {
        var failure: (any Error)?
        do { try await converse(beside: others) } catch { failure = error }
        screen.close()
        var fate: String = ", and kept for the next chat here"
        do {
            try await drafts.save(draft: screen.editor.text, unsent: unsent)
        } catch {
            fate = ""
            Console.shared.warn("what was typed cannot be saved: \(error)")
        }
        for message in unsent { Console.shared.warn("not known to be sent\(fate): \(message.text)") }
        if let failure { throw failure }
        if !isOffline, !isLeaving { try? await markRead() }
    }

    private func converse(beside others: [Chatroom]) async throws {
        try note("\(room.title)\(room.isPrivate ? " (private)" : ""), as \(style.own.name). /help lists the commands.")
        let unread: [String] = others.compactMap { room in room.unreadSummary.map { "\(room.title) (\($0))" } }
        if !unread.isEmpty { try note("Elsewhere: " + unread.joined(separator: ", ")) }
        if !unsent.isEmpty {
            try note("Sending \(counted(unsent.count, "message")) that the last chat here left unsent.")
        }
        for message in unsent { jobs.continuation.yield(.post(message)) }

        let background: [@Sendable () async throws -> Void] = [
            { try await self.receive() }, { try await self.watchEvents() }, { try await self.keepMarkingRead() },
            { try await self.readKeys() }, { try await self.keepSavingDraft() },
        ]
        try await withThrowingTaskGroup(of: Bool.self) { group in
            defer { group.cancelAll() }
            for work in background {
                group.addTask {
                    try await work()
                    return false
                }
            }
            // This task ends once input has ended and everything typed has been sent.
            group.addTask {
                try await self.doJobs()
                return true
            }
            while try await group.next() == false {}
        }
    }

    private func readKeys() async throws {
        defer { jobs.continuation.finish() }
        var decoder = KeyDecoder()
        for try await chunk in FerryBody.standardInput {
            defer { draftChanges.continuation.yield() }
            for key in decoder.decode(chunk) {
                guard try !press(key) else { continue }
                if isOffline || isPostFailing, !unsent.isEmpty {
                    try note("Exiting once everything is sent. Control-C exits at once.")
                }
                return
            }
            try draw()
        }
    }

    /// Handles a key. Returns false when input has ended.
    private func press(_ key: Key) throws -> Bool {
        switch key {
        case .endOfInput where screen.editor.text.isEmpty: return false
        case .suspend: screen.suspend()
        case .enter:
            let input = ChatInput(screen.editor.text)
            screen.editor.clear()
            return try enter(input)
        default: screen.editor.apply(key)
        }
        return true
    }

    private func enter(_ input: ChatInput) throws -> Bool {
        switch input {
        case .nothing: resume(.more)
        case .latest: resume(.latest)
        case .say(let text):
            // Otherwise the writer would not see the message arrive.
            resume(.latest)
            let message = DraftFile.Unsent(text: text)
            unsent.append(message)
            jobs.continuation.yield(.post(message))
        case .request(let request): jobs.continuation.yield(.request(request))
        case .help: for line in ChatInput.helpLines { try note(line) }
        case .mistake(let advice): try note(advice)
        case .quit: break
        }
        return input != .quit && input != .request(.leave)
    }

    private func resume(_ choice: Paging) {
        guard isPaused else { return }
        isPaused = false
        paging.continuation.yield(choice)
    }

    private func keepSavingDraft() async throws {
        for await _ in draftChanges.stream {
            try await save()
            try await Task.sleep(for: .milliseconds(500))
        }
    }

    /// Saves the draft and the unsent messages. A write error is reported once, and does not stop the chat.
    func save() async throws {
        do {
            try await drafts.save(draft: screen.editor.text, unsent: unsent)
            isSavingFailing = false
        } catch {
            guard !isSavingFailing else { return }
            isSavingFailing = true
            try note("What you type cannot be saved: \(error)")
        }
    }

    func note(_ text: String) throws { try draw(adding: style.note(text)) }

    func draw(adding line: String? = nil) throws {
        let waiting: String? = (isOffline || isPostFailing) && !unsent.isEmpty ? "\(unsent.count) unsent" : nil
        let facts: [String?] = [isOffline ? "offline" : nil, waiting, isPaused ? "Enter for more, or /latest" : nil]
        screen.status = facts.compactMap { $0 }.joined(separator: ", ")
        try screen.draw(adding: line)
    }
}

extension ChatCaveError {
    /// The server has answered before, so an unexpected reply, such as from a captive portal, is also temporary.
    var isOutage: Bool { isTemporary || code == .unexpectedReply }
}
