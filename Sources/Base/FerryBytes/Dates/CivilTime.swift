/// A date and a time of day to the second, with no time zone and no leap seconds.
package struct CivilTime: Equatable, Sendable {
    private static let secondsInDay: Int = 86_400

    package let date: CivilDate
    package let secondOfDay: Int
    package let secondsSince1970: Int

    /// Returns nil if there is no such day or time. A format that allows second 60 must add it afterwards.
    package init?(year: Int, month: Int, day: Int, hour: Int = 0, minute: Int = 0, second: Int = 0) {
        guard let date = CivilDate(year: year, month: month, day: day), (0..<24).contains(hour),
            (0..<60).contains(minute), (0..<60).contains(second)
        else { return nil }
        self.date = date
        secondOfDay = hour * 3600 + minute * 60 + second
        secondsSince1970 = date.daysSince1970 * Self.secondsInDay + secondOfDay
    }

    /// Accepts every integer.
    package init(secondsSince1970 seconds: Int) {
        let (days, rest): (Int, Int) = seconds.flooredDivision(by: Self.secondsInDay)
        date = CivilDate(daysSince1970: days)
        secondOfDay = rest
        secondsSince1970 = seconds
    }

    /// The time of day in the form `08:49:37`.
    package var clock: String {
        "\((secondOfDay / 3600).padded(2)):\((secondOfDay / 60 % 60).padded(2)):\((secondOfDay % 60).padded(2))"
    }
}
