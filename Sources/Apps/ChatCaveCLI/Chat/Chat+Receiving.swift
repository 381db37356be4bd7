import ChatCaveKit
import FerryCommandLine
import FoundationEssentials

extension Chat {
    private static let rememberedOwnMessages: Int = 100

    /// Shows the room's messages, from the backlog's start and then live.
    func receive() async throws {
        do {
            var start: Message.ID = backlog.start
            while true { start = try await follow(since: start) }
        } catch let error as ChatCaveError where isLeaving && (error.code == .notAllowed || error.code == .notFound) {}
    }

    /// Returns only if the reader skips to the latest messages, with the id to resume from.
    private func follow(since start: Message.ID) async throws -> Message.ID {
        for try await update in service.follow(room.id, since: start).updates {
            switch update {
            case .message(let message):
                if let heading = backlog.heading(before: message, for: style.own) { try note(heading) }
                let text: String = style.text(of: message)
                let height: Int = text.count { $0 == "\n" } + 1
                if backlog.pauses(before: message, height: height, screenRows: screen.terminal.size.rows),
                    try await pause() == .latest
                {
                    let next: Message.ID = backlog.skip(from: lastShown?.id)
                    if next != lastShown?.id { try note("--- skipped to the latest ---") }
                    return next
                }
                try draw(adding: text)
                advance(to: message)
            case .connection(let connection):
                isOffline = connection.state == .offline
                if let kept = connection.lastKept { try rewind(to: kept) }
                try draw()
            }
        }
        throw CancellationError()
    }

    private func pause() async throws -> Paging {
        isPaused = true
        try draw()
        for await choice in paging.stream { return choice }
        throw CancellationError()
    }

    private func advance(to message: Message) {
        lastShown = message
        if anchor.map({ message.number > $0.number }) ?? true { anchor = message }
        if message.author == style.own.name { remember(own: message) }
        readChanges.continuation.yield()
    }

    private func rewind(to kept: Message) throws {
        backlog.discard()
        anchor = kept
        lastShown = kept
        ownMessages.removeAll { $0.number > kept.number }
        let time: String = kept.timestamp.localText("%F %T")
        try note("The server was restored from a backup. The messages above that came after \(time) are lost.")
    }

    func remember(own message: Message) {
        guard message.kind == .chat, !message.isDeleted, !ownMessages.contains(where: { $0.id == message.id }) else {
            return
        }
        ownMessages.append(message)
        ownMessages.sort { $0.number < $1.number }
        ownMessages = ownMessages.suffix(Self.rememberedOwnMessages)
    }

    /// Reports deletions in this room, and new messages in other rooms.
    func watchEvents() async throws {
        let titles = RoomTitles(service: service)
        // A busy room is announced once, and again only after it has been read.
        var announced: Set<Chatroom.ID> = []
        do {
            for try await event in service.events() {
                if event.kind == .restored {
                    await titles.forget()
                    announced = []
                }
                guard let id = event.roomID else { continue }
                switch (event.kind, event.message) {
                case (.read, _): announced.remove(id)
                case (.deleted, let message?) where id == room.id:
                    ownMessages.removeAll { $0.id == message.id }
                    if message.number <= lastShown?.number ?? 0 { try draw(adding: style.text(of: message)) }
                case (.message, let message?)
                where id != room.id && message.kind == .chat && message.author != style.own.name:
                    let isMention: Bool = message.mentionedIDs.contains(style.own.id)
                    guard announced.insert(id).inserted || isMention else { continue }
                    let title: String = await titles.title(of: id)
                    try note("* \(message.author) \(isMention ? "mentioned you" : "wrote") in \(title)")
                default: break
                }
            }
        } catch let error as ChatCaveError where error.code != .notSignedIn {
            try note("Cannot watch for deletions and other rooms' messages: \(error)")
        }
    }

    /// Moves the read mark along with what is shown, at most twice a second.
    func keepMarkingRead() async throws {
        for await _ in readChanges.stream {
            try await Task.sleep(for: .milliseconds(500))
            do {
                try await markRead()
            } catch let error as ChatCaveError {
                // Retry after an outage. Any other error also reaches the room's feed, which handles it.
                if error.isOutage { readChanges.continuation.yield() }
            }
        }
    }

    func markRead() async throws {
        guard let message = lastShown, message != lastMarked else { return }
        try await service.markRead(room.id, through: message)
        lastMarked = message
    }
}

extension Message {
    /// Its place in its room.
    fileprivate var number: Int { Int(id) ?? 0 }
}
