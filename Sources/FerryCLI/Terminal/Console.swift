import Glibc
import Synchronization

/// Standard error: messages, and below them on a terminal the lines that are redrawn, such as progress bars.
final class Console: Sendable {
    static let shared: Console = Console()

    private struct State {
        var liveLines: [String] = []
        var showsErrors: Bool = true
    }

    let terminal: Terminal? = Terminal(descriptor: STDERR_FILENO)
    private let state: Mutex<State> = Mutex(State())

    /// Writes one line, made safe for a terminal.
    func note(_ line: String) { update(adding: line.terminalSafe) }

    func warn(_ line: String) {
        if state.withLock({ $0.showsErrors }) { note("ferry: warning: \(line)") }
    }

    func error(_ line: String, overridesSilence: Bool = false) {
        guard overridesSilence || state.withLock({ $0.showsErrors }) else { return }
        update(adding: "\(terminal?.paint("ferry:", .red) ?? "ferry:") \(line.terminalSafe)")
    }

    func silenceErrors() { state.withLock { $0.showsErrors = false } }

    /// Adds a line that stays, and replaces the live ones, each of which must fit the terminal's width.
    func update(adding line: String? = nil, liveLines: [String]? = nil) {
        state.withLock { state in
            var text: String = ""
            if !state.liveLines.isEmpty {
                text = "\r" + String(repeating: "\u{1B}[A", count: state.liveLines.count - 1) + "\u{1B}[J"
            }
            if let line { text += line + "\n" }
            if let liveLines { state.liveLines = liveLines }
            // There is nowhere left to report a failure of this.
            try? Output.error.write(text + state.liveLines.joined(separator: "\n"))
            try? Output.error.flush()
        }
    }
}
