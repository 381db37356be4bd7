import FerryCommandLine

/// The text that is being typed, and the cursor in it.
struct LineEditor {
    private var before: String = ""
    private var after: String = ""

    var text: String { before + after }

    /// Starts with the cursor after `text`.
    init(_ text: String = "") { before = text }

    mutating func clear() { self = LineEditor() }

    mutating func apply(_ key: Key) {
        switch key {
        case .text(let scalar): before.unicodeScalars.append(scalar)
        case .backspace: _ = before.popLast()
        case .delete, .endOfInput: after = String(after.dropFirst())
        case .left: if let last = before.popLast() { after.insert(last, at: after.startIndex) }
        case .right: if !after.isEmpty { before.append(after.removeFirst()) }
        case .home:
            after = text
            before = ""
        case .end:
            before = text
            after = ""
        case .eraseToStart: before = ""
        case .eraseToEnd: after = ""
        case .eraseWord:
            while before.last?.isWhitespace == true { before.removeLast() }
            while before.last?.isWhitespace == false { before.removeLast() }
        case .enter, .suspend: break
        }
    }

    /// What fits in so many columns on either side of the cursor, safe for a terminal.
    func window(columns: Int) -> (before: String, after: String) {
        var room: Int = columns
        let fits: (Character) -> Bool = { character in
            let width: Int = character == "\t" ? 1 : character.columns
            guard room >= width else { return false }
            room -= width
            return true
        }
        let left: [Character] = Array(before.suffix(max(0, columns))).reversed().prefix(while: fits).reversed()
        return (Self.shown(left), Self.shown(after.prefix(while: fits)))
    }

    private static func shown(_ characters: some Sequence<Character>) -> String {
        String(characters.map { $0.isNewline ? "↵" : $0 == "\t" ? " " : $0 }).terminalSafe
    }
}
