import FerryCore
import FerryPlatform

/// Reads `Expires` by RFC 6265bis 5.1.1, which accepts far more than an HTTP date.
package enum CookieDate {
    package static func parse(_ text: ArraySlice<UInt8>) -> Date? {
        var time: [Int]?
        var day: Int?
        var month: Int?
        var year: Int?
        for token in text.split(whereSeparator: isDelimiter) {
            if time == nil, let found = timeOfDay(token) {
                time = found
            } else if day == nil, let found = number(startOf: token, digits: 1...2) {
                day = found
            } else if month == nil, let found = CivilDate.month(named: token.prefix(3)) {
                month = found
            } else if year == nil {
                year = number(startOf: token, digits: 2...4).map { $0 + ($0 < 70 ? 2000 : $0 < 100 ? 1900 : 0) }
            }
        }
        guard let time, let day, let month, let year, year >= 1601,
            let moment = CivilTime(year: year, month: month, day: day, hour: time[0], minute: time[1], second: time[2])
        else { return nil }
        return Date(timeIntervalSince1970: Double(moment.secondsSince1970))
    }

    private static func isDelimiter(_ byte: UInt8) -> Bool {
        byte == 0x09 || ((0x20...0x7E).contains(byte) && !byte.isDigit && !byte.isLetter && byte != UInt8(ascii: ":"))
    }

    private static func number(startOf token: ArraySlice<UInt8>, digits: ClosedRange<Int>) -> Int? {
        let run: ArraySlice<UInt8> = token.prefix(while: \.isDigit)
        return digits.contains(run.count) ? run.reduce(0) { $0 * 10 + Int($1 - 0x30) } : nil
    }

    private static func timeOfDay(_ token: ArraySlice<UInt8>) -> [Int]? {
        let fields: [ArraySlice<UInt8>] = token.split(
            separator: UInt8(ascii: ":"), maxSplits: 2, omittingEmptySubsequences: false)
        let numbers: [Int] = fields.compactMap { number(startOf: $0, digits: 1...2) }
        return numbers.count == 3 && fields.prefix(2).joined().allSatisfy(\.isDigit) ? numbers : nil
    }

}
