import FerryPlatform

extension Date {
    /// The names of RFC 822 5.1, and Europe's. Others, such as IST, mean different zones in different places.
    private static let zones: [Substring: String] = [
        "z": "Z", "ut": "Z", "utc": "Z", "gmt": "Z", "est": "-05:00", "edt": "-04:00", "cst": "-06:00",
        "cdt": "-05:00", "mst": "-07:00", "mdt": "-06:00", "pst": "-08:00", "pdt": "-07:00",
        "wet": "Z", "west": "+01:00", "cet": "+01:00", "cest": "+02:00", "eet": "+02:00", "eest": "+03:00",
    ]

    /// Reads a date of XML Schema's, of RFC 822's, or in the looser forms of ISO 8601 that feeds have.
    init?(xmlText text: String) {
        guard text.utf8.count <= 64,
            let moment = Moment(text, as: .dateTime) ?? Moment(text, as: .date) ?? Self.moment(rfc822: text)
                ?? Self.moment(looseISO8601: text)
        else { return nil }
        self.init(timeIntervalSince1970: Double(moment.secondsSince1970) + Double(moment.nanoseconds) / 1e9)
    }

    /// Allows a space for the T, small letters, no seconds, and a zone without its colon or its minutes.
    private static func moment(looseISO8601 text: String) -> Moment? {
        let parts: [Substring] = text.lowercased().split(maxSplits: 1) { $0 == "t" || $0 == " " }
        guard parts.count == 2 else { return nil }
        let clock: Substring = parts[1].prefix { $0.isNumber || $0 == ":" || $0 == "." }
        let word: Substring = parts[1].dropFirst(clock.count).drop { $0 == " " }
        guard let zone = word.isEmpty ? "Z" : offset(word) else { return nil }
        return Moment("\(parts[0])T\(clock)\(clock.count == 5 ? ":00" : "")\(zone)", as: .dateTime)
    }

    private static func moment(rfc822 text: String) -> Moment? {
        var words: [Substring] = text.lowercased().split { $0 == "," || $0.isWhitespace }
        if words.first?.first?.isLetter == true { words.removeFirst() }
        if words.count == 3 { words.append("00:00") }
        guard (4...5).contains(words.count), let day = UInt8(words[0]),
            let month = CivilDate.month(named: words[1].prefix(3).utf8), var year = UInt16(words[2]),
            let zone = words.count == 5 ? offset(words[4]) : "Z"
        else { return nil }
        // RFC 5322 4.3.
        if words[2].count == 2 { year += year < 50 ? 2000 : 1900 }
        var clock: [String] = words[3].split(separator: ":").map { $0.count == 1 ? "0\($0)" : String($0) }
        if clock.count == 2 { clock.append("00") }
        let date: String = "\(year.padded(4))-\(month.padded(2))-\(day.padded(2))"
        return Moment("\(date)T\(clock.joined(separator: ":"))\(zone)", as: .dateTime)
    }

    private static func offset(_ word: Substring) -> String? {
        guard word.first == "+" || word.first == "-" else { return zones[word] }
        if word.count == 3 { return "\(word):00" }
        return word.count == 5 ? "\(word.prefix(3)):\(word.suffix(2))" : String(word)
    }
}
