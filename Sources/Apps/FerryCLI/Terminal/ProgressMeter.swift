import Ferry

/// Turns a transfer's byte counts over time into a line with a bar, the rate and the time left. It does no I/O.
struct ProgressMeter: Sendable {
    struct Reading: Sendable {
        var done: Int64
        var total: Int64?
    }

    /// The rate is that of the last few seconds, so that it follows a change.
    private static let window: Duration = .seconds(5)

    private let label: String
    private var total: Int64?
    private var samples: [(time: Duration, done: Int64)]

    /// - Parameter start: The progress made before this run, which does not count towards the rate.
    init(label: String, start: Reading) {
        self.label = label.printable
        total = start.total
        samples = [(.zero, start.done)]
    }

    mutating func record(_ reading: Reading, at time: Duration) {
        // The count restarts when an upload ends and its response begins.
        if let last = samples.last, reading.done < last.done { samples = [(last.time, 0)] }
        samples.append((time, reading.done))
        while samples.count > 2, time - samples[1].time >= Self.window { samples.removeFirst() }
        total = reading.total
    }

    /// A line of fewer than `columns` columns. A narrow one goes without the label, and then without the bar.
    func line(columns: Int, paint: (String) -> String = { $0 }) -> String {
        let done: Int64 = samples.last?.done ?? 0
        let speed: String = Self.pad(ByteCount.text(Int64(min(rate, 1e18))) + "/s", to: 11)
        var figures: String = "\(Self.pad(ByteCount.text(done), to: 9)) \(speed)"
        let fraction: Double? = total.map { $0 > 0 ? max(0, min(1, Double(done) / Double($0))) : 1 }
        if let fraction, let total {
            let left: String = done >= total ? "" : "\(Self.clock(Double(total - done) / rate)) left"
            figures = "\(Self.pad("\(Int(fraction * 100))%", to: 4)) \(figures) \(Self.pad(left, to: 13))"
        }

        var room: Int = columns - 1 - figures.count
        guard room >= 8 else { return String(figures.prefix(max(0, columns - 1))) }
        var line: String = ""
        if case let (name, width) = Self.fit(label, in: fraction == nil ? room - 1 : room / 2), room >= 24, width > 0 {
            line = name + " "
            room = room - width - 1
        }
        if let fraction {
            let cells: Int = min(room - 3, 50)
            let filled = Int(fraction * Double(cells))
            line += "[\(paint(String(repeating: "=", count: filled)))\(String(repeating: " ", count: cells - filled))] "
        }
        return line + figures
    }

    /// In bytes a second.
    private var rate: Double {
        guard let first = samples.first, let last = samples.last, last.time > first.time else { return 0 }
        return Double(last.done - first.done) / ((last.time - first.time) / .seconds(1))
    }

    private static func clock(_ seconds: Double) -> String {
        guard seconds < 99 * 3600 else { return "--:--" }
        let whole = Int(seconds.rounded(.up))
        let tail: String = pad("\(whole % 60)", to: 2, with: "0")
        guard whole >= 3600 else { return "\(whole / 60):\(tail)" }
        return "\(whole / 3600):\(pad("\(whole / 60 % 60)", to: 2, with: "0")):\(tail)"
    }

    private static func pad(_ text: String, to width: Int, with filler: Character = " ") -> String {
        String(repeating: filler, count: max(0, width - text.count)) + text
    }

    /// Counts every character that may be wide as two columns, since a line that wraps cannot be redrawn.
    private static func fit(_ text: String, in columns: Int) -> (text: String, width: Int) {
        let width: (Character) -> Int = { $0.unicodeScalars.contains { $0.value >= 0x900 } ? 2 : 1 }
        var (kept, used): (Substring, Int) = (text.prefix(columns), 0)
        used = kept.map(width).reduce(0, +)
        if kept.endIndex == text.endIndex, used <= columns { return (text, used) }
        while used + 3 > columns, let last = kept.popLast() { used -= width(last) }
        return (kept + "...", used + 3)
    }
}
