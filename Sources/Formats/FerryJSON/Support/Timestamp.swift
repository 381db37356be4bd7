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
                guard let byte = rest.popFirst(), byte.isDigit else { return nil }
                value = value * 10 + Int(byte & 0x0F)
            }
            return range.contains(value) ? value : nil
        }
        guard let year = number(4, in: 0...9999), skip("-"), let month = number(2, in: 1...12), skip("-"),
            let day = number(2, in: 1...31), skip("Tt "),
            let hour = number(2, in: 0...23), skip(":"), let minute = number(2, in: 0...59), skip(":"),
            let second = number(2, in: 0...60),
            let start = CivilTime(year: year, month: month, day: day, hour: hour, minute: minute)
        else { return nil }
        var (fraction, scale): (Double, Double) = (0, 1)
        if skip(".,") {
            while let byte = rest.first, byte.isDigit {
                if scale < 1e15 {
                    fraction = fraction * 10 + Double(byte & 0x0F)
                    scale = scale * 10
                }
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
        // The seconds are added last because a leap second is allowed.
        let seconds: Int = start.secondsSince1970 - referenceDate + second
        return Date(timeIntervalSinceReferenceDate: Double(seconds - offset) + fraction / scale)
    }

    /// The date in UTC, with milliseconds or microseconds if it has any. Nil outside the years 0 to 9999.
    package static func text(for date: Date) -> String? {
        let interval: Double = date.timeIntervalSinceReferenceDate
        guard abs(interval) < 1e12 else { return nil }
        var seconds = Int(interval.rounded(.down))
        var microseconds = Int(((interval - Double(seconds)) * 1e6).rounded())
        if microseconds == 1_000_000 {
            seconds = seconds + 1
            microseconds = 0
        }
        let time = CivilTime(secondsSince1970: seconds + referenceDate)
        guard (0...9999).contains(time.date.year) else { return nil }
        let digits: String = microseconds % 1000 == 0 ? (microseconds / 1000).padded(3) : microseconds.padded(6)
        return "\(time.date.iso8601)T\(time.clock)" + (microseconds == 0 ? "Z" : ".\(digits)Z")
    }

    package static let outOfRange: String = "The date lies outside the years 0 to 9999"

    /// The seconds from 1970 to 2001. Counting from 2001, as `Date` does, keeps a fraction's precision.
    private static let referenceDate = Int(Date.timeIntervalBetween1970AndReferenceDate)
}
