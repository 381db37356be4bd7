import FerryBytes

/// Reads dates as feeds spell them: it takes out the time of day and its zone, and reads the day from what is left.
///
/// A date that could mean two things, such as `01/02/2024`, is refused. Foundation's formatters need a pattern for each
/// spelling, and on Linux they need ICU.
struct FeedDate {
    /// Runs of digits, runs of letters in lower case, and single marks.
    private var tokens: ArraySlice<String> = []

    static func secondsSince1970(_ text: String) -> Double? {
        let text: String = text.lowercased().replacing("a.m.", with: "am").replacing("p.m.", with: "pm")
        // What stands before a comma and has no digits is the weekday, in whatever language, unless it is the month.
        let weekday: Substring = text.prefix { $0 != "," && !$0.isNumber }
        let rest: Substring = text[weekday.endIndex...]
        var readings: [FeedDate] = (rest.first == "," ? [rest.dropFirst(), text[...]] : [text[...]]).map(FeedDate.init)
        for index in readings.indices { if let seconds = readings[index].read() { return seconds } }
        return nil
    }

    private init(_ text: Substring) {
        var rest: Substring = text
        while let first = rest.first {
            let run: Substring =
                first.isASCIIDigit ? rest.prefix(while: \.isASCIIDigit) : rest.prefix(while: \.isLetter)
            let token: Substring = run.isEmpty ? rest.prefix(1) : run
            rest = rest[token.endIndex...]
            // Only a comma between digits can mean anything, as a decimal point.
            if first.isWhitespace || first == "," && rest.first?.isASCIIDigit != true { continue }
            tokens += expanded(token)
        }
    }

    /// Splits the numbers of ISO 8601's basic form, as in `20031231T101455Z`.
    private func expanded(_ token: Substring) -> [String] {
        guard token.first?.isASCIIDigit == true else { return [String(token)] }
        func part(_ start: Int, _ length: Int = 2) -> String { String(token.dropFirst(start).prefix(length)) }
        switch (token.count, tokens.last) {
        case (8, nil): return [part(0, 4), part(4), part(6)]
        case (14, nil): return [part(0, 4), part(4), part(6), part(8), ":", part(10), ":", part(12)]
        case (4, "t"): return [part(0), ":", part(2)]
        case (6, "t"): return [part(0), ":", part(2), ":", part(4)]
        default: return [String(token)]
        }
    }

    private mutating func read() -> Double? {
        let meridiem: Bool? = tokens.firstIndex { Self.isAfternoon[$0] != nil }.flatMap {
            Self.isAfternoon[tokens.remove(at: $0)]
        }
        var dayTokens: [String] = []
        var time: Double = 0
        if let colon = tokens.firstIndex(of: ":"), colon > tokens.startIndex {
            dayTokens = Array(tokens[..<(colon - 1)])
            if dayTokens.last == "t" { dayTokens.removeLast() }
            tokens = tokens[(colon - 1)...]
            guard let seconds = takeTime(isAfternoon: meridiem) else { return nil }
            time = seconds
        } else {
            dayTokens = Array(tokens.prefix { $0 != "+" && FeedZone(name: $0) == nil })
            tokens = tokens.dropFirst(dayTokens.count)
            guard meridiem == nil else { return nil }
        }
        guard let zone = takeZone(), let day = Self.day(dayTokens + tokens), day.year > 0 else { return nil }
        let local: Double = Double(day.daysSince1970 * 86_400) + time
        return local - Double(60 * zone.minutesEast(on: day, secondOfDay: Int(time)))
    }

    private mutating func skip(_ token: String) -> Bool {
        guard tokens.first == token else { return false }
        tokens.removeFirst()
        return true
    }

    private mutating func takeNumber(through limit: Int) -> Int? {
        guard let token = tokens.popFirst(), token.count <= 2, let number = Int(token), number <= limit else {
            return nil
        }
        return number
    }

    /// The seconds since midnight.
    private mutating func takeTime(isAfternoon: Bool?) -> Double? {
        guard var hour = takeNumber(through: isAfternoon == false ? 12 : 23), skip(":"),
            let minute = takeNumber(through: 59)
        else { return nil }
        if let isAfternoon { hour = hour % 12 + (isAfternoon ? 12 : 0) }
        var seconds = Double(hour * 3600 + minute * 60)
        guard skip(":") else { return seconds }
        guard let second = takeNumber(through: 60) else { return nil }
        seconds += Double(second)
        guard skip(".") || skip(",") else { return seconds }
        guard let digits = tokens.popFirst(), digits.first?.isASCIIDigit == true else { return nil }
        return Double("0." + digits).map { seconds + $0 }
    }

    /// An offset overrides a zone name beside it, which then need not be a known name. With neither, the zone is UTC.
    private mutating func takeZone() -> FeedZone? {
        // In the names of the time zone database the sign is reversed, so only the plain one is read.
        if tokens.elementsEqual(["etc", "/", "gmt"]) || tokens.elementsEqual(["etc", "/", "utc"]) { tokens = [] }
        var name: String? =
            tokens.first?.first?.isLetter == true && Self.month(tokens.first ?? "") == nil ? tokens.popFirst() : nil
        var offset: Int?
        if tokens.first == "+" || tokens.first == "-" {
            let sign: Int = tokens.removeFirst() == "-" ? -1 : 1
            if sign < 0 { _ = skip("-") }
            guard let digits = tokens.popFirst(), digits.count <= 4, let number = Int(digits) else { return nil }
            let hours: Int = digits.count > 2 ? number / 100 : number
            guard let minutes = digits.count > 2 ? number % 100 : skip(":") ? takeNumber(through: 59) : 0,
                hours <= 14, minutes < 60
            else { return nil }
            offset = sign * (hours * 60 + minutes)
        } else if skip("0000") || skip("00") {
            offset = 0
        }
        // The name may come last: in parentheses from JavaScript, after the offset from Go, after the year from others.
        if tokens.last == ")", let open = tokens.firstIndex(of: "(") {
            name = name ?? tokens[open...].dropFirst().dropLast().joined()
            tokens = tokens[..<open]
        } else if let last = tokens.last, last.first?.isLetter == true, name == nil {
            name = tokens.popLast()
        }
        return offset.map(FeedZone.init(minutesEast:)) ?? FeedZone(name: name ?? "utc")
    }

    private static func day(_ tokens: [String]) -> CivilDate? {
        var numbers: [(value: Int, width: Int)] = []
        var namedMonth: Int?
        for token in tokens where !fillers.contains(token) {
            if token.count <= 4, let value = Int(token) {
                numbers.append((value, token.count))
            } else if namedMonth == nil, let found = month(token) {
                namedMonth = found
            } else if token.count < 3 || !weekdays.contains(where: { $0.hasPrefix(token) }) {
                return nil
            }
        }
        guard numbers.count == (namedMonth == nil ? 3 : 2), let first = numbers.first, let last = numbers.last
        else { return nil }
        if first.width == 4 {
            return CivilDate(year: first.value, month: namedMonth ?? numbers[1].value, day: last.value)
        }
        if let namedMonth, last.width == 2 || last.width == 4 {
            // RFC 5322 4.3 gives the century of a two-digit year.
            let century: Int = last.width == 4 ? 0 : last.value < 50 ? 2000 : 1900
            return CivilDate(year: century + last.value, month: namedMonth, day: first.value)
        }
        guard last.width == 4 else { return nil }
        let dayFirst = CivilDate(year: last.value, month: numbers[1].value, day: first.value)
        let monthFirst = CivilDate(year: last.value, month: first.value, day: numbers[1].value)
        // Dates written with dots put the day first.
        if dayFirst != nil, tokens.contains(".") || monthFirst == nil || monthFirst == dayFirst { return dayFirst }
        return dayFirst == nil ? monthFirst : nil
    }

    /// The month whose name starts with `word`, of three letters or more, if there is only one.
    private static func month(_ word: String) -> Int? {
        if let english = CivilDate.month(named: word.utf8) { return english }
        guard word.count >= 3 else { return nil }
        let found: [Int] = monthNames.indices.filter { monthNames[$0].contains { $0.hasPrefix(word) } }
        return found.count == 1 ? found[0] + 1 : nil
    }

    private static let isAfternoon: [String: Bool] = [
        "am": false, "pm": true, "오전": false, "오후": true, "上午": false, "下午": true, "午前": false, "午後": true,
    ]

    private static let fillers: Set<String> = [
        "-", "/", ".", ",", "at", "of", "de", "um", "à", "st", "nd", "rd", "th", "年", "月", "日", "년", "월", "일",
    ]

    private static let weekdays: [String] = [
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
    ]

    /// In English, German, Dutch, French, Spanish, Portuguese, Italian, Hungarian, Greek and Russian.
    private static let monthNames: [[Substring]] = [
        "january januari janvier enero janeiro gennaio január ιανουαρίου января январь",
        "february februari février febrero fevereiro febbraio február φεβρουαρίου февраля февраль",
        "march märz mrz maart mrt mars marzo março március μαρτίου μάρτιος марта",
        "april avril abril aprile április απριλίου апреля апрель",
        "may mai mei mayo maio maggio május μαΐου μάιος мая май",
        "june juni juin junio junho giugno június ιουνίου ιούνιος июня июнь",
        "july juli juillet julio julho luglio július ιουλίου ιούλιος июля июль",
        "august augustus août agosto augusztus αυγούστου αύγουστος августа",
        "september septembre septiembre setembro settembre szeptember σεπτεμβρίου сентября сентябрь",
        "october oktober octobre octubre outubro ottobre október οκτωβρίου октября октябрь",
        "november novembre noviembre novembro νοεμβρίου νοέμβριος ноября ноябрь",
        "december dezember décembre diciembre dezembro dicembre δεκεμβρίου декабря декабрь",
    ].map { (names: String) in names.split(separator: " ") }
}

extension Character {
    fileprivate var isASCIIDigit: Bool { asciiValue?.isDigit == true }
}
