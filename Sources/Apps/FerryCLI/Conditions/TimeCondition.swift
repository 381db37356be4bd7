import Ferry
import FoundationEssentials
import Glibc

/// The value of `-z`. As a middleware it answers 304 for a server that ignores the condition, as curl does.
struct TimeCondition: FerryMiddleware {
    private static let weekdays: [String] = [
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
    ]
    private static let zoneHours: [String: Int] = [
        "gmt": 0, "ut": 0, "utc": 0, "z": 0, "wet": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "jst": 9, "est": -5,
        "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
    ]

    let date: Date
    private let wantsOlder: Bool

    /// Nil if the text is neither a date nor the name of a file.
    init?(_ text: String) {
        wantsOlder = text.hasPrefix("-")
        let rest = String(text.dropFirst(wantsOlder || text.hasPrefix("+") ? 1 : 0))
        let fileTime: Int? = fileStatus(at: rest, followingLinks: true)?.modificationTime.tv_sec
        guard let seconds = Self.secondsSince1970(in: rest) ?? fileTime else { return nil }
        date = Date(timeIntervalSince1970: Double(seconds))
    }

    var field: String { wantsOlder ? "If-Unmodified-Since" : "If-Modified-Since" }

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var response: FerryResponse<FerryBody> = try await next.send(request)
        // A server correctly ignores the date if the request also has an ETag.
        guard response.status == 200, request.method == .get, !request.headers.contains("range"),
            !request.headers.contains("if-none-match"), let modified = response.headers.lastModifiedDate,
            wantsOlder ? modified >= date : modified <= date
        else { return response }
        response.body.abandon()
        response.body = .empty
        response.status = 304
        return response
    }

    /// Reads the dates of `curl_getdate`, whose parts come in any order. Every word must be part of the date, so that
    /// the name of a missing file is not taken for one.
    private static func secondsSince1970(in text: String) -> Int? {
        var day: Int?
        var month: Int?
        var year: Int?
        var clock: [Int] = [0, 0, 0]
        var offset: Int = 0
        // A sign after a digit or a month's name only joins the parts of a date.
        let words = /(\d\d?):(\d\d)(?::(\d\d))?(?: ?([-+]\d{4}))?|(?:gmt|utc| )([-+]\d{4})|[a-z]+|\d+/
        for match in text.lowercased().matches(of: words) {
            let word = String(match.0)
            let zone: Int? = (match.4 ?? match.5).flatMap { Int($0) }
            if let zone { offset = zone / 100 * 3600 + zone % 100 * 60 }
            if match.1 != nil {
                clock = [match.1, match.2, match.3].map { Int($0 ?? "") ?? 0 }
            } else if zone != nil {
                continue
            } else if let number = Int(word), word.count == 8, year == nil {
                year = number / 10_000
                month = number / 100 % 100
                day = number % 100
            } else if let number = Int(word), word.count <= 2, day == nil {
                day = number
            } else if let number = Int(word), word.count <= 4, year == nil {
                year = number + (number < 70 ? 2000 : number < 100 ? 1900 : 0)
            } else if word.count == 3, month == nil, let found = CivilDate.month(named: word.utf8) {
                month = found
            } else if let hours = zoneHours[word] {
                offset += hours * 3600
            } else if !weekdays.contains(where: { $0 == word || $0.prefix(3) == word }) {
                return nil
            }
        }
        guard let day, let month, let year,
            let time = CivilTime(year: year, month: month, day: day, hour: clock[0], minute: clock[1], second: clock[2])
        else { return nil }
        return time.secondsSince1970 - offset
    }
}
