/// A day in the proleptic Gregorian calendar, which has a year 0.
///
/// Foundation's `Calendar` changes to the Julian calendar before 1582, and accepts days that a month does not have.
package struct CivilDate: Equatable, Sendable {
    private static let monthNames: [String] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ]

    // The arithmetic starts each year in March, which puts the leap day last. The calendar repeats every 400 years.
    private static let daysInEra: Int = 146_097
    /// The days from 1 March of the year 0 to 1 January 1970.
    private static let daysBefore1970: Int = 719_468

    package let year: Int
    /// From 1 to 12.
    package let month: Int
    /// From 1 to 31.
    package let day: Int

    /// Returns nil if there is no such day, or if the year does not fit in 32 bits.
    package init?(year: Int, month: Int, day: Int) {
        guard Int32(exactly: year) != nil, (1...12).contains(month), day >= 1,
            day <= Self.length(ofMonth: month, in: year)
        else { return nil }
        self.year = year
        self.month = month
        self.day = day
    }

    /// Not for use outside the module, because only the days of a ``CivilTime`` are known not to overflow.
    init(daysSince1970 days: Int) {
        let (era, dayOfEra): (Int, Int) = (days + Self.daysBefore1970).flooredDivision(by: Self.daysInEra)
        let yearOfEra: Int = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36_524 - dayOfEra / 146_096) / 365
        let dayOfYear: Int = dayOfEra - Self.days(beforeYearOfEra: yearOfEra)
        let monthsSinceMarch: Int = (5 * dayOfYear + 2) / 153
        day = dayOfYear - Self.days(inMonthsSinceMarch: monthsSinceMarch) + 1
        month = (monthsSinceMarch + 2) % 12 + 1
        year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0)
    }

    package var daysSince1970: Int {
        let (era, yearOfEra): (Int, Int) = (month <= 2 ? year - 1 : year).flooredDivision(by: 400)
        let dayOfYear: Int = Self.days(inMonthsSinceMarch: (month + 9) % 12) + day - 1
        return era * Self.daysInEra + Self.days(beforeYearOfEra: yearOfEra) + dayOfYear - Self.daysBefore1970
    }

    /// From 0 for Sunday to 6 for Saturday.
    package var weekday: Int { (daysSince1970 + 4).flooredDivision(by: 7).remainder }

    /// The month's English abbreviation, such as "Jan".
    package var monthName: String { Self.monthNames[month - 1] }

    /// The form `2026-03-01`, for a year that is not negative.
    package var iso8601: String { "\(year.padded(4))-\(month.padded(2))-\(day.padded(2))" }

    /// The month, from 1 to 12, whose three-letter English abbreviation is `name` in any case.
    package static func month(named name: some Collection<UInt8>) -> Int? {
        guard name.count == 3 else { return nil }
        let wanted: [UInt8] = name.map(\.lowercased)
        return monthNames.firstIndex { $0.utf8.elementsEqual(wanted) { $0.lowercased == $1 } }.map { $0 + 1 }
    }

    private static func length(ofMonth month: Int, in year: Int) -> Int {
        switch month {
        case 2: year.isMultiple(of: 4) && (!year.isMultiple(of: 100) || year.isMultiple(of: 400)) ? 29 : 28
        case 4, 6, 9, 11: 30
        default: 31
        }
    }

    private static func days(beforeYearOfEra year: Int) -> Int { year * 365 + year / 4 - year / 100 }

    private static func days(inMonthsSinceMarch months: Int) -> Int { (153 * months + 2) / 5 }
}

extension Int {
    /// Divides by a positive number, rounding down so that the remainder is never negative.
    func flooredDivision(by divisor: Int) -> (quotient: Int, remainder: Int) {
        let (quotient, remainder): (Int, Int) = quotientAndRemainder(dividingBy: divisor)
        return remainder < 0 ? (quotient - 1, remainder + divisor) : (quotient, remainder)
    }
}
