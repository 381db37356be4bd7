import ChatCaveKit
import Ferry
import FerryCommandLine

extension Client {
    /// Finds a room by exact name, then by case-insensitive name, then by id.
    ///
    /// `@NAME` always means the direct room with that chatter, so a room's name cannot intercept direct messages.
    ///
    /// - Parameter mayCreateDirect: Whether to make that room if the two have none yet.
    func room(_ typed: String, mayCreateDirect: Bool = false) async throws -> Chatroom {
        let rooms: [Chatroom] = try await service.rooms()
        if typed.hasPrefix("@") {
            return try await directRoom(with: String(typed.dropFirst()), among: rooms, mayCreate: mayCreateDirect)
        }
        let alike: [Chatroom] = rooms.filter { !$0.isDirect && $0.name.lowercased() == typed.lowercased() }
        // An outsider can give a public room the name of a private one, and case alone must not choose between them.
        let exact: [Chatroom] = alike.contains(where: \.isPrivate) ? [] : alike.filter { $0.name == typed }
        guard let matches = [exact, alike, rooms.filter { $0.id == typed }].first(where: { !$0.isEmpty }) else {
            let closest: String? = typed.closest(among: rooms.map { $0.title.lowercased() })
            throw Failure(
                "There is no room \(typed.quoted)",
                advice: closest.map { "Try \($0.quoted)" } ?? "See 'chatcave rooms'",
                status: .httpStatus)
        }
        guard matches.count == 1 else {
            let ids: String = matches.prefix(10).map { $0.id + ($0.isPrivate ? " (private)" : "") }.joined(
                separator: ", ")
            throw Failure.usage("Several rooms are called \(typed.quoted)", advice: "Name one by its id: \(ids)")
        }
        return matches[0]
    }

    /// Finds an account by exact name, then by case-insensitive name.
    func account(named typed: String) async throws -> ChatAccount {
        let accounts: [ChatAccount] = try await service.accounts()
        let alike: [ChatAccount] = accounts.filter { $0.name.lowercased() == typed.lowercased() }
        // Compare bytes, since accounts created before names were normalized can differ only in Unicode composition.
        if let exact = alike.first(where: { $0.name.utf8.elementsEqual(typed.utf8) }) { return exact }
        guard alike.count <= 1 else {
            throw ClientError(
                "Several accounts are called \(typed.quoted)", advice: "Copy one from 'chatcave users'", status: .usage)
        }
        guard let account = alike.first else {
            let closest: String? = typed.closest(among: accounts.map { $0.name.lowercased() })
            throw ClientError(
                "There is no account \(typed.quoted)",
                advice: closest.map { "Try \($0.quoted)" } ?? "See 'chatcave users'",
                status: .httpStatus)
        }
        return account
    }

    private func directRoom(with name: String, among rooms: [Chatroom], mayCreate: Bool) async throws -> Chatroom {
        let direct: [Chatroom] = rooms.filter(\.isDirect)
        let peer: ChatAccount
        do {
            peer = try await account(named: name)
        } catch let failure as ClientError {
            // The messages of an account that has been removed can still be read.
            guard let room = direct.last(where: { $0.name.lowercased() == name.lowercased() }) else { throw failure }
            return room
        }
        if let room = direct.first(where: { $0.name == peer.name && $0.hasMember(peer.id) }) { return room }
        guard mayCreate else {
            throw Failure("You have no direct messages with \(peer.name.quoted)", status: .httpStatus)
        }
        return try await service.directRoom(with: peer.id)
    }
}
