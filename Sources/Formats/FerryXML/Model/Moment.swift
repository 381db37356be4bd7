/// A date, a time of day or both, with or without a time zone, as XML Schema has them. Years run from 1 to 9999.
struct Moment: Sendable {
    enum Kind: Sendable {
        case date
        case time
        case dateTime
    }

    private(set) var kind: Kind
    /// By the local clock, from 1970. For a time, from midnight.
    private var seconds: Int
    private(set) var nanoseconds: Int32 = 0
    /// Minutes east of UTC.
    private(set) var zone: Int16?

    init(secondsSince1970: Int, nanoseconds: Int32) {
        kind = .dateTime
        seconds = secondsSince1970
        self.nanoseconds = nanoseconds
        zone = 0
    }

    /// Reads the lexical form, such as `2026-03-01T08:30:00.5+01:00`.
    init?(_ text: String, as kind: Kind) {
        guard let moment = text.withBytes({ Moment(bytes: $0, as: kind) }) else { return nil }
        self = moment
    }

    private init?(bytes: Bytes, as kind: Kind) {
        var scanner = Scanner(rest: bytes[...])
        self.kind = kind
        seconds = 0
        if kind != .time {
            guard let year = scanner.number(4), scanner.skip("-"), let month = scanner.number(2), scanner.skip("-"),
                let day = scanner.number(2), year > 0, kind == .date || scanner.skip("T"),
                let midnight = CivilTime(year: year, month: month, day: day)
            else { return nil }
            seconds = midnight.secondsSince1970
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

    var secondOfDay: Int { localTime.secondOfDay }

    var date: CivilDate { localTime.date }

    private var localTime: CivilTime { CivilTime(secondsSince1970: seconds) }

    /// Nil where XML Schema has no such cast.
    func cast(to target: Kind) -> Moment? {
        guard kind == target || kind == .dateTime || kind == .date && target == .dateTime else { return nil }
        var moment: Moment = self
        moment.kind = target
        if target == .date {
            moment.seconds = seconds - secondOfDay
            moment.nanoseconds = 0
        }
        if target == .time { moment.seconds = secondOfDay }
        return moment
    }

    /// The canonical lexical form.
    var text: String {
        var parts: [String] = []
        if kind != .time { parts.append(date.iso8601) }
        if kind != .date {
            let fraction: String = nanoseconds == 0 ? "" : "." + nanoseconds.padded(9).droppingTrailingZeros
            parts.append(localTime.clock + fraction)
        }
        let suffix: String? = zone.map {
            $0 == 0 ? "Z" : "\($0 < 0 ? "-" : "+")\((abs($0) / 60).padded(2)):\((abs($0) % 60).padded(2))"
        }
        return parts.joined(separator: "T") + (suffix ?? "")
    }

    private struct Scanner {
        var rest: Slice<Bytes>

        mutating func skip(_ mark: Unicode.Scalar) -> Bool {
            guard rest.first == UInt8(ascii: mark) else { return false }
            rest = rest.dropFirst()
            return true
        }

        mutating func number(_ width: Int) -> Int? {
            let digits: Slice<Bytes> = rest.prefix(width)
            rest = rest.dropFirst(width)
            return digits.count == width && digits.allSatisfy(\.isDigit)
                ? digits.reduce(0) { $0 * 10 + Int($1 & 0x0F) } : nil
        }

        mutating func nanoseconds() -> Int32? {
            guard skip(".") else { return 0 }
            let digits: Slice<Bytes> = rest.prefix(while: \.isDigit)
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

extension String {
    var droppingTrailingZeros: String { lastIndex { $0 != "0" }.map { String(self[...$0]) } ?? "" }
}
