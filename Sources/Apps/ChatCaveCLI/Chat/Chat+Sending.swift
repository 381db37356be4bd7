import ChatCaveKit
import FerryCommandLine
import FoundationEssentials

extension Chat {
    private static let searchResults: Int = 10

    /// Runs the entered messages and commands, in order.
    func doJobs() async throws {
        for await job in jobs.stream {
            try Task.checkCancellation()
            switch job {
            case .post(let message): try await post(message)
            case .request(let request):
                do {
                    try await perform(request)
                } catch let error as ChatCaveError where request != .leave && error.code != .notSignedIn {
                    try note("\(error.mayHaveTakenEffect ? "Perhaps not done" : "Not done"): \(error)")
                } catch let error as ClientError {
                    try note("Not done: \(error)")
                }
            }
        }
        try Task.checkCancellation()
    }

    private func perform(_ request: ChatInput.Request) async throws {
        switch request {
        case .who:
            try note("Members: " + (try await service.chatters(in: room.id)).map(\.name).joined(separator: ", "))
        case .rooms:
            for other in try await service.rooms() { try note(other.summary(for: style.own)) }
        case .add(let name): try await service.add(client.account(named: name).id, to: room.id)
        case .remove(let name):
            let account: ChatAccount = try await client.account(named: name)
            guard account.id != style.own.id else { return try note("To leave the room, use /leave.") }
            try await service.room(room.id).requireMember(account)
            try await service.remove(account.id, from: room.id)
        case .search(let words): try await search(words)
        case .delete:
            guard let message = ownMessages.last else {
                return try note("This chat has no message of yours to delete.")
            }
            try await service.deleteMessage(message, in: room.id)
            ownMessages.removeAll { $0.id == message.id }
        case .leave:
            guard try await !service.room(room.id).endsWithItsMember else {
                throw Failure(
                    "Leaving would delete \(room.title.quoted), as you are its last member",
                    advice: "To do so, use 'chatcave leave'")
            }
            isLeaving = true
            try await service.leave(room.id)
            try note("You left \(room.title).")
        }
    }

    private func search(_ words: String) async throws {
        let page: SearchPage = try await service.search(words, in: room.id, limit: Self.searchResults)
        guard !page.results.isEmpty else { return try note("Nothing was found.") }
        for found in page.results.reversed() { try draw(adding: style.text(of: found.message, in: "found")) }
        if page.nextCursor != nil { try note("These are the newest matches. 'chatcave search' finds more.") }
    }

    private func post(_ message: DraftFile.Unsent) async throws {
        // Save the idempotency key first, so that if a crash loses the response, the next run can resend the message
        // without creating a duplicate.
        try await save()
        while true {
            do {
                remember(own: try await service.post(message.text, to: room.id, key: message.key, after: anchor))
                break
            } catch let error as ChatCaveError where error.isOutage || error.code == .restored {
                // After a restore, the room's feed either goes back to a message that survived or ends the chat.
                if error.code == .restored { anchor = lastShown ?? anchor }
                isPostFailing = true
                try draw()
                try await Task.sleep(for: min(max(error.retryAfter ?? .zero, .seconds(1)), .seconds(60)))
            } catch let error as ChatCaveError where error.code == .invalidInput {
                // Put the text back in the editor for correction, or print it if the user is typing something else.
                let isFree: Bool = screen.editor.text.isEmpty
                if isFree { screen.editor = LineEditor(message.text) }
                try note("Not sent: \(error)\(isFree ? "" : " (\(message.text))")")
                break
            }
        }
        unsent.removeAll { $0.key == message.key }
        isPostFailing = false
        try await save()
        try draw()
    }
}
