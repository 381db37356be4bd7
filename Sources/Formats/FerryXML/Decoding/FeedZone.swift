import FerryBytes

/// The time zone of a feed's date.
struct FeedZone {
    /// Hours east of UTC: the names of RFC 822 5.1, and others that mean one zone in practice. IST does not.
    private static let offsets: [String: Double] = [
        "z": 0, "ut": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6,
        "pst": -8, "pdt": -7, "ast": -4, "adt": -3, "nst": -3.5, "ndt": -2.5, "akst": -9, "akdt": -8, "hst": -10,
        "brt": -3, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "met": 1, "mest": 2, "mez": 1, "mesz": 2,
        "eet": 2, "eest": 3, "sast": 2, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "awst": 8, "acst": 9.5,
        "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
    ]

    /// North American zone names that may mean standard or daylight time, depending on the date, with their standard
    /// offsets.
    private static let seasonalOffsets: [String: Double] = ["at": -4, "et": -5, "ct": -6, "mt": -7, "pt": -8]

    private let minutes: Int
    private var isSeasonal: Bool = false

    init(minutesEast: Int) { minutes = minutesEast }

    /// - Parameter name: In lower case.
    init?(name: String) {
        guard let hours = Self.offsets[name] ?? Self.seasonalOffsets[name] else { return nil }
        minutes = Int(hours * 60)
        isSeasonal = Self.offsets[name] == nil
    }

    func minutesEast(on date: CivilDate, secondOfDay: Int) -> Int {
        guard isSeasonal else { return minutes }
        func hasPassedSunday(onOrAfter day: Int, month: Int) -> Bool {
            guard let first = CivilDate(year: date.year, month: month, day: day) else { return false }
            return (date.daysSince1970, secondOfDay) >= (first.daysSince1970 + (7 - first.weekday) % 7, 2 * 3600)
        }
        // The United States and Canada lengthened daylight time in 2007.
        let isSummer: Bool =
            date.year >= 2007
            ? hasPassedSunday(onOrAfter: 8, month: 3) && !hasPassedSunday(onOrAfter: 1, month: 11)
            : hasPassedSunday(onOrAfter: 1, month: 4) && !hasPassedSunday(onOrAfter: 25, month: 10)
        return minutes + (isSummer ? 60 : 0)
    }
}
