import Glibc
import Synchronization

/// Standard error: messages, and below them on a terminal the lines that are redrawn, such as progress bars.
package final class Console: Sendable {
    package static let shared = Console()

    private struct State {
        var liveLines: [String] = []
        var showsErrors: Bool = true
        var showsDetails: Bool = true
        var programName: String = ""
    }

    package let terminal: Terminal? = Terminal(descriptor: STDERR_FILENO)
    private let state = Mutex<State>(State())
    private var label: String { state.withLock { $0.programName } + ":" }

    func setProgramName(_ name: String) { state.withLock { $0.programName = name } }

    /// Writes one line, made safe for a terminal.
    package func note(_ line: String) { update(adding: line.terminalSafe) }

    package func warn(_ line: String) {
        if state.withLock({ $0.showsErrors }) { note("\(label) warning: \(line)") }
    }

    package func error(_ line: String, overridesSilence: Bool = false) {
        guard overridesSilence || state.withLock({ $0.showsErrors }) else { return }
        update(adding: "\(terminal?.paint(label, .red) ?? label) \(line.terminalSafe)")
    }

    /// Writes the details of an error. They are indented, so that none can pass for a message of the program's.
    package func explain(_ lines: [String]) {
        guard !lines.isEmpty, state.withLock({ $0.showsErrors && $0.showsDetails }) else { return }
        update(adding: lines.map { "  " + $0.terminalSafe }.joined(separator: "\n"))
    }

    package func hideDetails() { state.withLock { $0.showsDetails = false } }

    package func silenceErrors() { state.withLock { $0.showsErrors = false } }

    /// Adds a line that stays, and replaces the live ones, each of which must fit the terminal's width.
    package func update(adding line: String? = nil, liveLines: [String]? = nil) {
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
