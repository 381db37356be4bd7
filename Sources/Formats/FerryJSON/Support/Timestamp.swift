import FerryPlatform

/// Dates as RFC 3339 writes them, in the Gregorian calendar for every year.
///
/// Foundation's parser is lenient about days that do not exist, and changes to the Julian calendar before 1582.
package enum Timestamp {
    /// Reads `2026-03-01T12:00:00.5+01:00`. A space may stand for the `T`, and the offset may lack its colon or minutes.
    package static func date(from text: some Collection<UInt8>) -> Date? {
        var rest = text[...]
        func skip(_ characters: StaticString) -> Bool {
            guard let byte = rest.first, characters.withUTF8Buffer({ $0.contains(byte) }) else { return false }
            rest.removeFirst()
            return true
        }
        func number(_ width: Int, in range: ClosedRange<Int>) -> Int? {
            var value: Int = 0
            for _ in 0..<width {
                guard let byte = rest.popFirst(), byte.isDecimalDigit else { return nil }
                value = value * 10 + Int(byte & 0x0F)
            }
            return range.contains(value) ? value : nil
        }
        guard let year = number(4, in: 0...9999), skip("-"), let month = number(2, in: 1...12), skip("-"),
            let day = number(2, in: 1...days(before: month + 1, of: year) - days(before: month, of: year)), skip("Tt "),
            let hour = number(2, in: 0...23), skip(":"), let minute = number(2, in: 0...59), skip(":"),
            let second = number(2, in: 0...60)
        else { return nil }
        var (fraction, scale): (Double, Double) = (0, 1)
        if skip(".,") {
            while let byte = rest.first, byte.isDecimalDigit {
                if scale < 1e15 { (fraction, scale) = (fraction * 10 + Double(byte & 0x0F), scale * 10) }
                rest.removeFirst()
            }
            guard scale > 1 else { return nil }
        }
        var offset: Int = 0
        if !skip("Zz") {
            _ = skip(" ")
            let sign: Int = rest.first == .minus ? -1 : 1
            guard skip("+-"), let hours = number(2, in: 0...23),
                let minutes = skip(":") || !rest.isEmpty ? number(2, in: 0...59) : 0
            else { return nil }
            offset = sign * (hours * 60 + minutes) * 60
        }
        guard rest.isEmpty else { return nil }
        let seconds: Int = (days(before: month, of: year) + day - 1) * 86_400 + hour * 3600 + minute * 60 + second
        return Date(timeIntervalSinceReferenceDate: Double(seconds - offset) + fraction / scale)
    }

    /// The date in UTC, with milliseconds or microseconds if it has any. Nil outside the years 0 to 9999.
    package static func text(for date: Date) -> String? {
        let interval: Double = date.timeIntervalSinceReferenceDate
        guard abs(interval) < 1e12 else { return nil }
        var seconds: Int = Int(interval.rounded(.down))
        var microseconds: Int = Int(((interval - Double(seconds)) * 1e6).rounded())
        if microseconds == 1_000_000 { (seconds, microseconds) = (seconds + 1, 0) }
        let time: Int = (seconds % 86_400 + 86_400) % 86_400
        let day: Int = (seconds - time) / 86_400
        guard day >= days(before: 1, of: 0), day < days(before: 1, of: 10_000) else { return nil }
        var year: Int = (day - days(before: 1, of: 0)) / 366
        while days(before: 1, of: year + 1) <= day { year += 1 }
        let month: Int = (1...12).last { days(before: $0, of: year) <= day } ?? 1
        let digits: String = microseconds % 1000 == 0 ? padded(microseconds / 1000, 3) : padded(microseconds, 6)
        return "\(padded(year, 4))-\(padded(month, 2))-\(padded(day - days(before: month, of: year) + 1, 2))"
            + "T\(padded(time / 3600, 2)):\(padded(time / 60 % 60, 2)):\(padded(time % 60, 2))"
            + (microseconds == 0 ? "Z" : ".\(digits)Z")
    }

    package static let outOfRange: String = "The date lies outside the years 0 to 9999"

    /// Days from 1 January 2001 to the first of the month, which may be 13.
    private static func days(before month: Int, of year: Int) -> Int {
        // Years start in March here, so that a leap day comes last; one more cycle of 400 keeps them positive.
        let year: Int = year + 400 - (month <= 2 ? 1 : 0)
        let month: Int = month <= 2 ? month + 9 : month - 3
        return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 876_888
    }

    private static func padded(_ number: Int, _ width: Int) -> String {
        let digits: String = String(number)
        return String(repeating: "0", count: max(0, width - digits.utf8.count)) + digits
    }
}
