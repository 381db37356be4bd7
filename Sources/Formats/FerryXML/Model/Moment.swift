/// A date, a time of day or both, with or without a time zone, as XML Schema has them. Years run from 1 to 9999.
struct Moment: Sendable {
    enum Kind: Sendable {
        case date
        case time
        case dateTime
    }

    private static let secondsInDay: Int = 86400

    private(set) var kind: Kind
    /// By the local clock, from 1970. For a time, from midnight.
    private var seconds: Int
    private(set) var nanoseconds: Int32 = 0
    /// Minutes east of UTC.
    private(set) var zone: Int16?

    init(secondsSince1970: Int, nanoseconds: Int32) {
        (kind, seconds, self.nanoseconds, zone) = (.dateTime, secondsSince1970, nanoseconds, 0)
    }

    /// Reads the lexical form, such as `2026-03-01T08:30:00.5+01:00`.
    init?(_ text: String, as kind: Kind) {
        var scanner: Scanner = Scanner(rest: text.utf8[...])
        (self.kind, seconds) = (kind, 0)
        if kind != .time {
            guard let year = scanner.number(4), scanner.skip("-"), let month = scanner.number(2), scanner.skip("-"),
                let day = scanner.number(2), year > 0, (1...12).contains(month), kind == .date || scanner.skip("T")
            else { return nil }
            seconds = Self.days(year: year, month: month, day: day) * Self.secondsInDay
            guard date == (year, month, day) else { return nil }
        }
        if kind != .date {
            guard let hour = scanner.number(2), scanner.skip(":"), let minute = scanner.number(2), scanner.skip(":"),
                let second = scanner.number(2), let fraction = scanner.nanoseconds(), minute < 60, second < 60,
                hour < 24 || (hour, minute, second, fraction) == (24, 0, 0, 0)
            else { return nil }
            seconds += (kind == .time ? hour % 24 : hour) * 3600 + minute * 60 + second
            nanoseconds = fraction
        }
        if !scanner.rest.isEmpty {
            guard let minutes = scanner.zone(), scanner.rest.isEmpty else { return nil }
            zone = Int16(minutes)
        }
    }

    /// A moment without a zone is taken to be in UTC.
    var secondsSince1970: Int { seconds - 60 * Int(zone ?? 0) }

    var secondOfDay: Int { (seconds % Self.secondsInDay + Self.secondsInDay) % Self.secondsInDay }

    var date: (year: Int, month: Int, day: Int) {
        let days: Int = (seconds - secondOfDay) / Self.secondsInDay
        var year: Int = 1971 + days * 400 / 146_097
        while Self.days(year: year, month: 1, day: 1) > days { year -= 1 }
        let month: Int = (1...12).last { Self.days(year: year, month: $0, day: 1) <= days } ?? 1
        return (year, month, days - Self.days(year: year, month: month, day: 1) + 1)
    }

    /// Nil where XML Schema has no such cast.
    func cast(to target: Kind) -> Moment? {
        guard kind == target || kind == .dateTime || kind == .date && target == .dateTime else { return nil }
        var moment: Moment = self
        moment.kind = target
        if target == .date { (moment.seconds, moment.nanoseconds) = (seconds - secondOfDay, 0) }
        if target == .time { moment.seconds = secondOfDay }
        return moment
    }

    /// The canonical lexical form.
    var text: String {
        var parts: [String] = []
        if kind != .time { parts.append("\(date.year.padded(4))-\(date.month.padded(2))-\(date.day.padded(2))") }
        if kind != .date {
            let clock: [Int] = [secondOfDay / 3600, secondOfDay / 60 % 60, secondOfDay % 60]
            let fraction: String = nanoseconds == 0 ? "" : "." + nanoseconds.padded(9).droppingTrailingZeros
            parts.append(clock.map { $0.padded(2) }.joined(separator: ":") + fraction)
        }
        let suffix: String? = zone.map {
            $0 == 0 ? "Z" : "\($0 < 0 ? "-" : "+")\((abs($0) / 60).padded(2)):\((abs($0) % 60).padded(2))"
        }
        return parts.joined(separator: "T") + (suffix ?? "")
    }

    /// Days since 1970. Years are counted from March, which puts the leap day last.
    private static func days(year: Int, month: Int, day: Int) -> Int {
        let years: Int = month <= 2 ? year - 1 : year
        let dayOfYear: Int = (153 * ((month + 9) % 12) + 2) / 5 + day - 1
        return years * 365 + years / 4 - years / 100 + years / 400 + dayOfYear - 719_468
    }

    private struct Scanner {
        var rest: Substring.UTF8View

        mutating func skip(_ mark: Unicode.Scalar) -> Bool {
            guard rest.first == UInt8(ascii: mark) else { return false }
            rest = rest.dropFirst()
            return true
        }

        mutating func number(_ width: Int) -> Int? {
            let digits: Substring.UTF8View = rest.prefix(width)
            rest = rest.dropFirst(width)
            return digits.count == width && digits.allSatisfy(\.isDecimalDigit) ? Int(String(utf8: digits)) : nil
        }

        mutating func nanoseconds() -> Int32? {
            guard skip(".") else { return 0 }
            let digits: Substring.UTF8View = rest.prefix(while: \.isDecimalDigit)
            rest = rest[digits.endIndex...]
            return digits.isEmpty ? nil : Int32((String(utf8: digits.prefix(9)) + "00000000").prefix(9))
        }

        mutating func zone() -> Int? {
            if skip("Z") { return 0 }
            let isWest: Bool = skip("-")
            guard isWest || skip("+"), let hours = number(2), skip(":"), let minutes = number(2), minutes < 60,
                hours * 60 + minutes <= 14 * 60
            else { return nil }
            return (hours * 60 + minutes) * (isWest ? -1 : 1)
        }
    }
}

extension BinaryInteger {
    func padded(_ width: Int) -> String {
        let digits: String = String(self)
        return String(repeating: "0", count: Swift.max(0, width - digits.utf8.count)) + digits
    }
}

extension String {
    var droppingTrailingZeros: String { lastIndex { $0 != "0" }.map { String(self[...$0]) } ?? "" }
}
