import FerryCore
import FerryPlatform

/// Reads `Expires` by RFC 6265bis 5.1.1, which accepts far more than an HTTP date.
package enum CookieDate {
    private static let months: [String] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ]

    package static func parse(_ text: ArraySlice<UInt8>) -> Date? {
        var time: [Int32]?
        var (day, month, year): (Int32?, Int?, Int32?) = (nil, nil, nil)
        for token in text.split(whereSeparator: isDelimiter) {
            if time == nil, let found = timeOfDay(token) {
                time = found
            } else if day == nil, let found = number(startOf: token, digits: 1...2) {
                day = found
            } else if month == nil, let found = monthIndex(token) {
                month = found
            } else if year == nil {
                year = number(startOf: token, digits: 2...4).map { $0 + ($0 < 70 ? 2000 : $0 < 100 ? 1900 : 0) }
            }
        }
        guard let time, let day, let month, let year, year >= 1601, time[0] < 24, time[1] < 60, time[2] < 60 else {
            return nil
        }
        var parts: tm = tm()
        (parts.tm_year, parts.tm_mon, parts.tm_mday) = (year - 1900, Int32(month), day)
        (parts.tm_hour, parts.tm_min, parts.tm_sec) = (time[0], time[1], time[2])
        let seconds: time_t = timegm(&parts)
        // timegm carries a day that its month lacks into another.
        return parts.tm_mday == day ? Date(timeIntervalSince1970: Double(seconds)) : nil
    }

    private static func isDelimiter(_ byte: UInt8) -> Bool {
        byte == 0x09 || ((0x20...0x7E).contains(byte) && !byte.isDigit && !byte.isLetter && byte != UInt8(ascii: ":"))
    }

    private static func number(startOf token: ArraySlice<UInt8>, digits: ClosedRange<Int>) -> Int32? {
        let run: ArraySlice<UInt8> = token.prefix(while: \.isDigit)
        return digits.contains(run.count) ? run.reduce(0) { $0 * 10 + Int32($1 - 0x30) } : nil
    }

    private static func timeOfDay(_ token: ArraySlice<UInt8>) -> [Int32]? {
        let fields: [ArraySlice<UInt8>] = token.split(
            separator: UInt8(ascii: ":"), maxSplits: 2, omittingEmptySubsequences: false)
        let numbers: [Int32] = fields.compactMap { number(startOf: $0, digits: 1...2) }
        return numbers.count == 3 && fields.prefix(2).joined().allSatisfy(\.isDigit) ? numbers : nil
    }

    private static func monthIndex(_ token: ArraySlice<UInt8>) -> Int? {
        months.firstIndex { token.starts(with: $0.utf8) { $0.lowercased == $1 } }
    }
}
