import FerryPlatform

/// The timestamps of `Date`, `Expires`, `Last-Modified` and `Retry-After` (RFC 9110 5.6.7).
package enum HTTPDate {
    private static let days: [String] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]

    /// The numbers of a timestamp as it was written, before they are checked.
    private struct Fields {
        var year: Int = 0
        var month: Int = 0
        var day: Int = 0
        var hour: Int = 0
        var minute: Int = 0
        var second: Int = 0
    }

    /// What follows the day's name in each form. A small letter stands for a byte of the day, the month's name (b), the
    /// year, hour, minute or second.
    private static let preferred: StaticString = ", dd bbb yyyy hh:mm:ss GMT"
    private static let rfc850: StaticString = ", dd-bbb-yy hh:mm:ss GMT"
    private static let asctime: StaticString = " bbb dd hh:mm:ss yyyy"
    private static let asctimeEarlyInMonth: StaticString = " bbb  d hh:mm:ss yyyy"

    /// Reads any of the three forms, in any case, and nothing else. `now` gives the century of a two-digit year.
    package static func parse(_ text: String, now: Date = Date()) -> Date? {
        text.withBytes { bytes in
            let day: UnsafeRawBufferPointer = bytes.head(bytes.prefix(while: \.isLetter).count)
            let rest: UnsafeRawBufferPointer = bytes.skipping(day.count)
            guard days.contains(where: { $0.withBytes { day.equalsIgnoringCase(day.count == 3 ? $0.head(3) : $0) } })
            else { return nil }
            if day.count == 3 {
                let parts: Fields? = read(rest, as: preferred) ?? read(rest, as: asctime)
                return (parts ?? read(rest, as: asctimeEarlyInMonth)).flatMap(date)
            }
            guard var parts = read(rest, as: rfc850) else { return nil }
            let latest: Int = civilTime(of: now).date.year + 50
            parts.year = latest - (latest - parts.year) % 100
            return date(from: parts)
        }
    }

    /// The preferred form, such as "Sun, 06 Nov 1994 08:49:37 GMT".
    package static func text(for date: Date) -> String {
        let time: CivilTime = civilTime(of: date)
        let day: String = "\(time.date.day.padded(2)) \(time.date.monthName) \(time.date.year)"
        return "\(days[time.date.weekday].prefix(3)), \(day) \(time.clock) GMT"
    }

    /// The parts, with the year as it was written.
    private static func read(_ bytes: UnsafeRawBufferPointer, as form: StaticString) -> Fields? {
        guard bytes.count == form.utf8CodeUnitCount else { return nil }
        var parts = Fields()
        var monthEnd: Int = 0
        for (index, byte) in bytes.enumerated() {
            let digit: Int = Int(byte) - 0x30
            switch Unicode.Scalar(form.utf8Start[index]) {
            case "b": monthEnd = index + 1
            case "d" where byte.isDigit: parts.day = parts.day * 10 + digit
            case "y" where byte.isDigit: parts.year = parts.year * 10 + digit
            case "h" where byte.isDigit: parts.hour = parts.hour * 10 + digit
            case "m" where byte.isDigit: parts.minute = parts.minute * 10 + digit
            case "s" where byte.isDigit: parts.second = parts.second * 10 + digit
            case "a"..."z": return nil
            default: guard byte.lowercased == form.utf8Start[index].lowercased else { return nil }
            }
        }
        let name: UnsafeRawBufferPointer = bytes.head(monthEnd).skipping(monthEnd - 3)
        guard let month = CivilDate.month(named: name) else { return nil }
        parts.month = month
        return parts
    }

    private static func date(from parts: Fields) -> Date? {
        // The seconds are added last because a leap second is allowed.
        guard parts.second <= 60,
            let minute = CivilTime(
                year: parts.year, month: parts.month, day: parts.day, hour: parts.hour, minute: parts.minute)
        else { return nil }
        return Date(timeIntervalSince1970: Double(minute.secondsSince1970 + parts.second))
    }

    private static func civilTime(of date: Date) -> CivilTime {
        let lastSecondOf9999: Double = 253_402_300_799
        return CivilTime(secondsSince1970: Int(min(max(0, date.timeIntervalSince1970), lastSecondOf9999)))
    }
}
