/// What a line that is entered in a chat asks for.
enum ChatInput: Equatable {
    case nothing
    case say(String)
    case request(Request)
    case help
    case latest
    case quit
    /// A mistyped command, which is rejected rather than sent to the room.
    case mistake(String)

    /// A command that needs the server. It is queued behind the messages that were entered before it.
    enum Request: Equatable {
        case who
        case rooms
        case add(name: String)
        case remove(name: String)
        case search(String)
        case delete
        case leave
    }

    static let helpLines: [String] = [
        "Enter sends, and Alt-Enter breaks a line.",
        "/who lists members, and /add NAME and /remove NAME change them.",
        "/rooms lists rooms, /search WORDS searches this one, /latest skips to its end.",
        "/delete deletes your last message.",
        "/leave leaves the room, and /quit or Control-D ends.",
    ]

    init(_ line: String) {
        let word: Substring = line.prefix { !$0.isWhitespace }
        let rest: String = line[word.endIndex...].split(whereSeparator: \.isWhitespace).joined(separator: " ")
        switch (word, rest.isEmpty) {
        case ("", true): self = .nothing
        case ("/quit", true): self = .quit
        case ("/help", true): self = .help
        case ("/latest", true): self = .latest
        case ("/leave", true): self = .request(.leave)
        case ("/who", true): self = .request(.who)
        case ("/rooms", true): self = .request(.rooms)
        case ("/delete", true): self = .request(.delete)
        case ("/add", false): self = .request(.add(name: rest))
        case ("/remove", false): self = .request(.remove(name: rest))
        case ("/search", false): self = .request(.search(rest))
        case ("/add", true), ("/remove", true): self = .mistake("\(word) needs a name.")
        case ("/search", true): self = .mistake("/search needs some words.")
        case ("/delete", false):
            self = .mistake("/delete takes no argument. For an earlier message, see 'chatcave unsend'.")
        case (_, true) where word.first == "/" && word.count > 1 && word.dropFirst().allSatisfy(\.isLetter):
            self = .mistake("There is no command \(word). To send it, put a space first.")
        default: self = .say(line)
        }
    }
}
