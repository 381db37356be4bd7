import FerryBytes
import Foundation
import Testing

/// The reference is the C library, whose calendar is also Gregorian for every year.
@Suite struct CivilTimeTests {
    @Test func agreesWithGmtime() {
        // The step is prime, so it reaches all months and times of day in the years from -1200 to 11475.
        let spread = Array(stride(from: -100_000_000_000, to: 300_000_000_000, by: 100_000_007))
        let aroundLeapDays = [-2_203_891_200, 0, 951_782_400, 4_107_542_400].flatMap { [$0 - 1, $0, $0 + 86_400] }
        for var seconds in spread + aroundLeapDays {
            var parts = tm()
            gmtime_r(&seconds, &parts)
            let expected = [parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_wday].map(Int.init)
            let time = CivilTime(secondsSince1970: seconds)
            #expect([time.date.year, time.date.month, time.date.day, time.date.weekday] == expected)
            #expect(time.clock == String(format: "%02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec))
            let rebuilt = CivilTime(
                year: expected[0], month: expected[1], day: expected[2], hour: Int(parts.tm_hour),
                minute: Int(parts.tm_min), second: Int(parts.tm_sec))
            #expect(rebuilt == time)
        }
    }

    @Test(arguments: [-4, 0, 1, 1582, 1900, 2000, 2023, 2024, 2100, 9999])
    func acceptsOnlyDaysThatExist(year: Int) {
        for month in 1...12 {
            for day in 0...32 {
                var parts = tm()
                parts.tm_year = Int32(year - 1900)
                parts.tm_mon = Int32(month - 1)
                parts.tm_mday = Int32(day)
                let seconds = timegm(&parts)
                let expected = parts.tm_mday == day ? seconds : nil
                #expect(CivilTime(year: year, month: month, day: day)?.secondsSince1970 == expected)
            }
        }
    }

    @Test(arguments: [Int.min, -1, 60, Int.max])
    func refusesFieldsOutOfRange(value: Int) {
        #expect(CivilTime(year: 2026, month: value, day: 1) == nil)
        #expect(CivilTime(year: 2026, month: 1, day: value) == nil)
        #expect(CivilTime(year: 2026, month: 1, day: 1, hour: value) == nil)
        #expect(CivilTime(year: 2026, month: 1, day: 1, minute: value) == nil)
        #expect(CivilTime(year: 2026, month: 1, day: 1, second: value) == nil)
    }

    @Test func extremesDoNotOverflow() {
        #expect(CivilTime(secondsSince1970: .max).date.iso8601 == "292277026596-12-04")
        #expect(CivilTime(secondsSince1970: .min).date.year == -292_277_022_657)
        #expect(CivilTime(year: .max, month: 1, day: 1) == nil)
        #expect(CivilTime(year: .min, month: 1, day: 1) == nil)
        #expect(CivilTime(year: Int(Int32.min), month: 1, day: 1) != nil)
    }

    @Test func namesMonths() {
        var calendar = Calendar(identifier: .gregorian)
        calendar.locale = Locale(identifier: "en_US_POSIX")
        #expect((1...12).map { CivilDate(year: 1, month: $0, day: 1)?.monthName } == calendar.shortMonthSymbols)
        for (index, name) in calendar.shortMonthSymbols.enumerated() {
            for spelling in [name, name.lowercased(), name.uppercased()] {
                #expect(CivilDate.month(named: spelling.utf8) == index + 1)
            }
        }
        for name in ["", "Ja", "June", "J\u{E4}", "abc"] { #expect(CivilDate.month(named: name.utf8) == nil) }
    }
}
