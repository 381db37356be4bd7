import FerryCommandLine

/// Wraps a message's text to the window. If the terminal wrapped it, a long line would continue at the left margin,
/// where it could be mistaken for another message.
struct TextLayout {
    private static let lineStart: String = "    | "
    /// Starts the rest of a line of code that is too long for the window.
    private static let continuation: String = "    + "
    private static let fence: String = "```"

    let columns: Int

    /// The text, safe for a terminal, with each row after the first indented.
    ///
    /// Prose is wrapped at spaces. A line of a code block keeps every space, and is cut only at the window's edge.
    ///
    /// - Parameter used: The columns that are already taken on the first row.
    func rows(of text: String, after used: Int) -> String {
        let later: Int = columns - Self.lineStart.count
        var isInCode: Bool = false
        return text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline).enumerated().map {
            number, raw in
            let line: String = String(raw).terminalSafe
            let first: Int = number == 0 ? columns - used : later
            let isCode: Bool = isInCode
            if !line.ranges(of: Self.fence).count.isMultiple(of: 2) { isInCode.toggle() }
            return line.wrapped(first: first, later: later, atSpaces: !isCode)
                .joined(separator: "\n" + (isCode ? Self.continuation : Self.lineStart))
        }.joined(separator: "\n" + Self.lineStart)
    }
}
