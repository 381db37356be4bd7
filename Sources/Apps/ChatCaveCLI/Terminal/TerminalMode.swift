import Glibc
import Synchronization

/// A change to how the terminal on standard input treats typing, until ``restore()``.
struct TerminalMode {
    enum Kind {
        /// Line input without echo.
        case hidden
        /// Key-by-key input without echo. Control-C still interrupts.
        case keys
    }

    private static let altered = Atomic<Bool>(false)
    static var isAltered: Bool { altered.load(ordering: .relaxed) }

    private var original: termios = termios()
    private var changed: termios

    /// Nil if standard input is not a terminal.
    init?(_ kind: Kind) {
        guard tcgetattr(STDIN_FILENO, &original) == 0 else { return nil }
        changed = original
        changed.c_lflag &= ~tcflag_t(kind == .keys ? ECHO | ICANON | IEXTEN : ECHO)
        if kind == .hidden { changed.c_lflag |= tcflag_t(ECHONL) }
        withUnsafeMutableBytes(of: &changed.c_cc) { keys in
            // Stopping or quitting by these signals would leave the terminal as it is now.
            (keys[Int(VSUSP)], keys[Int(VQUIT)]) = (0, 0)
            if kind == .keys { (keys[Int(VMIN)], keys[Int(VTIME)]) = (1, 0) }
        }
        apply()
    }

    func apply() { Self.set(changed, isAltered: true) }

    func restore() { Self.set(original, isAltered: false) }

    private static func set(_ settings: termios, isAltered: Bool) {
        var settings: termios = settings
        tcsetattr(STDIN_FILENO, TCSANOW, &settings)
        altered.store(isAltered, ordering: .relaxed)
    }
}
