import Ferry
import Glibc

/// What the terminal behind a descriptor can do.
package struct Terminal: Sendable {
    package enum Color: Int {
        case red = 31
        case green = 32
        case cyan = 36
        case gray = 90
    }

    package let usesColor: Bool
    private let descriptor: Int32

    /// Nil for a file, a pipe, or a terminal that cannot move its cursor.
    package init?(descriptor: Int32) {
        guard isatty(descriptor) == 1, Self.variable("TERM") != "dumb" else { return nil }
        self.descriptor = descriptor
        usesColor = Self.variable("NO_COLOR").isEmpty
    }

    package var size: (columns: Int, rows: Int) {
        // These are the four fields of `winsize`. Newer glibc includes that type from <sys/epoll.h>, so Swift may
        // assign it to the module that imports epoll, and then hides its members here.
        var fields = [UInt16](repeating: 0, count: 4)
        _ = ioctl(descriptor, UInt(TIOCGWINSZ), &fields)
        let rows = Int(fields[0])
        let columns = Int(fields[1])
        return (columns > 0 ? columns : 80, rows > 0 ? rows : 24)
    }

    package func paint(_ text: String, _ color: Color) -> String {
        usesColor && !text.isEmpty ? "\u{1B}[\(color.rawValue)m\(text)\u{1B}[0m" : text
    }

    private static func variable(_ name: String) -> String { getenv(name).map { String(cString: $0) } ?? "" }
}

extension String {
    /// The text with every control character replaced but the tab, so that it stays on its line and cannot steer a
    /// terminal.
    package var terminalSafe: String {
        unicodeScalars.split(separator: "\t", omittingEmptySubsequences: false)
            .map { String($0).printable }.joined(separator: "\t")
    }
}
