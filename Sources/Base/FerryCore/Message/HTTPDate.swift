import FerryPlatform

/// The timestamps of `Date`, `Expires`, `Last-Modified` and `Retry-After` (RFC 9110 5.6.7).
package enum HTTPDate {
    private static let days: [String] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]
    private static let months: [String] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ]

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
                let parts: tm? = read(rest, as: preferred) ?? read(rest, as: asctime)
                return (parts ?? read(rest, as: asctimeEarlyInMonth)).flatMap(date)
            }
            guard var parts = read(rest, as: rfc850) else { return nil }
            let latest: Int32 = calendarParts(of: now).tm_year + 1900 + 50
            parts.tm_year = latest - (latest - parts.tm_year) % 100
            return date(from: parts)
        }
    }

    /// The preferred form, such as "Sun, 06 Nov 1994 08:49:37 GMT".
    package static func text(for date: Date) -> String {
        func padded(_ number: Int32) -> String { number < 10 ? "0\(number)" : "\(number)" }
        let parts: tm = calendarParts(of: date)
        let day: String = "\(padded(parts.tm_mday)) \(months[Int(parts.tm_mon)]) \(parts.tm_year + 1900)"
        let clock: String = "\(padded(parts.tm_hour)):\(padded(parts.tm_min)):\(padded(parts.tm_sec))"
        return "\(days[Int(parts.tm_wday)].prefix(3)), \(day) \(clock) GMT"
    }

    /// The parts, with the year as it was written.
    private static func read(_ bytes: UnsafeRawBufferPointer, as form: StaticString) -> tm? {
        guard bytes.count == form.utf8CodeUnitCount else { return nil }
        var parts: tm = tm()
        var monthEnd: Int = 0
        for (index, byte) in bytes.enumerated() {
            let digit: Int32 = Int32(byte) - 0x30
            switch Unicode.Scalar(form.utf8Start[index]) {
            case "b": monthEnd = index + 1
            case "d" where byte.isDigit: parts.tm_mday = parts.tm_mday * 10 + digit
            case "y" where byte.isDigit: parts.tm_year = parts.tm_year * 10 + digit
            case "h" where byte.isDigit: parts.tm_hour = parts.tm_hour * 10 + digit
            case "m" where byte.isDigit: parts.tm_min = parts.tm_min * 10 + digit
            case "s" where byte.isDigit: parts.tm_sec = parts.tm_sec * 10 + digit
            case "a"..."z": return nil
            default: guard byte.lowercased == form.utf8Start[index].lowercased else { return nil }
            }
        }
        let name: UnsafeRawBufferPointer = bytes.head(monthEnd).skipping(monthEnd - 3)
        guard let month = months.firstIndex(where: { $0.withBytes(name.equalsIgnoringCase) }) else { return nil }
        parts.tm_mon = Int32(month)
        return parts
    }

    private static func date(from written: tm) -> Date? {
        guard written.tm_hour < 24, written.tm_min < 60, written.tm_sec <= 60 else { return nil }
        var parts: tm = written
        (parts.tm_year, parts.tm_sec) = (written.tm_year - 1900, 0)
        let minute: time_t = timegm(&parts)
        // timegm carries a day that its month lacks into the next.
        guard parts.tm_mday == written.tm_mday else { return nil }
        return Date(timeIntervalSince1970: Double(minute) + Double(written.tm_sec))
    }

    private static func calendarParts(of date: Date) -> tm {
        let lastSecondOf9999: Double = 253_402_300_799
        var second: time_t = time_t(min(max(0, date.timeIntervalSince1970), lastSecondOf9999))
        var parts: tm = tm()
        gmtime_r(&second, &parts)
        return parts
    }
}
