import FerryCore

/// The name of a chatter or a room, without the spaces around it.
struct Name: Sendable {
    let text: String

    init(_ typed: String) throws(Problem) {
        text = Self.trim(typed)
        guard text.unicodeScalars.contains(where: { !$0.properties.isDefaultIgnorableCodePoint }) else {
            throw Problem(422, "The name is blank")
        }
        guard text.printable == text, !text.contains(where: \.isNewline) else {
            throw Problem(422, "The name holds a control character")
        }
    }

    /// What no two chatters, and no two rooms, may share.
    var folded: String { Self.fold(text) }

    static func fold(_ typed: String) -> String { trim(typed).lowercased() }

    private static func trim(_ typed: String) -> String {
        var scalars: Substring.UnicodeScalarView = typed[...].unicodeScalars.drop(while: \.properties.isWhitespace)
        while scalars.last?.properties.isWhitespace == true { scalars = scalars.dropLast() }
        return String(String.UnicodeScalarView(scalars))
    }
}
