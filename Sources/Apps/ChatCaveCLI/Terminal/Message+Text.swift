import ChatCaveKit
import FerryCommandLine
import FoundationEssentials
import Glibc

extension Message {
    private static let indent: String = "    | "

    /// Its time, author and text, safe for a terminal. Later lines are indented, so that none passes for a message.
    func text(on terminal: Terminal?, ownName: String? = nil, now: Date = Date()) -> String {
        let time: String = Self.format(timestamp, as: "%F") == Self.format(now, as: "%F") ? "%R" : "%F %R"
        let stamp: String = Self.format(timestamp, as: time)
        let name: String = author.terminalSafe
        let paint: (String, Terminal.Color) -> String = { terminal?.paint($0, $1) ?? $0 }
        switch kind {
        case .join: return paint("\(stamp) * \(name) joined", .gray)
        case .leave: return paint("\(stamp) * \(name) left", .gray)
        default:
            // Left to the terminal, a long line would go on at the margin, where it too could pass for a message.
            let columns: Int = terminal?.size.columns ?? .max
            let (first, later): (Int, Int) = (columns - "\(stamp) \(name): ".columns, columns - Self.indent.count)
            let rows: [Substring] = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
                .enumerated().flatMap { number, line in
                    String(line).terminalSafe.wrapped(first: number == 0 ? first : later, later: later)
                }
            return "\(paint(stamp, .gray)) \(paint(name + ":", author == ownName ? .green : .cyan)) "
                + rows.joined(separator: "\n" + Self.indent)
        }
    }

    /// By the C library, as FoundationEssentials alone knows no time zones.
    private static func format(_ date: Date, as pattern: String) -> String {
        var (seconds, parts): (time_t, tm) = (time_t(exactly: date.timeIntervalSince1970.rounded(.down)) ?? 0, tm())
        guard localtime_r(&seconds, &parts) != nil else { return "" }
        return withUnsafeTemporaryAllocation(of: CChar.self, capacity: 64) { buffer in
            guard let start = buffer.baseAddress, strftime(start, buffer.count, pattern, &parts) > 0 else { return "" }
            return String(cString: start)
        }
    }
}
