import FerryCommandLine
import Glibc

/// The terminal during a chat: lines that scroll away as usual, and below them the one that is being typed.
struct ChatScreen {
    private static let eraseLine: String = "\r\u{1B}[K"

    let terminal: Terminal
    var editor = LineEditor()
    /// A few words before the prompt.
    var status: String = ""
    private let mode: TerminalMode

    /// Switches the terminal to key-by-key input until ``close()``. Nil unless both standard input and output are a
    /// terminal.
    init?() {
        guard let terminal = Terminal(descriptor: STDOUT_FILENO), let mode = TerminalMode(.keys) else { return nil }
        self.terminal = terminal
        self.mode = mode
        markPastes(true)
    }

    /// Adds a line, which must be safe for a terminal, and draws the prompt afresh.
    func draw(adding line: String? = nil) throws {
        let label: String = status.isEmpty ? "" : "[\(status)] "
        let (before, after): (String, String) = editor.window(columns: terminal.size.columns - label.count - 3)
        // Saving and restoring the cursor avoids having to know the display width of the text after it.
        let rest: String = after.isEmpty ? "" : "\u{1B}7\(after)\u{1B}8"
        try Output.standard.write(
            Self.eraseLine + (line.map { $0 + "\n" } ?? "") + terminal.paint(label, .red) + "> " + before + rest)
    }

    /// Suspends the process as Control-Z normally does, and sets the terminal mode again when it resumes.
    func suspend() {
        close()
        kill(0, SIGTSTP)
        mode.apply()
        markPastes(true)
    }

    func close() {
        try? Output.standard.write(Self.eraseLine)
        markPastes(false)
        mode.restore()
    }

    private func markPastes(_ isOn: Bool) { try? Output.standard.write("\u{1B}[?2004\(isOn ? "h" : "l")") }
}
