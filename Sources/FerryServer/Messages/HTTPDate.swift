import FerrySockets
import Glibc

/// The value of the `Date` field, made once a second.
@LoopActor
enum HTTPDate {
    private static let days: [String] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]
    private static let months: [String] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ]
    private static var latest: (second: time_t, text: String) = (-1, "")

    static var now: String {
        var second: time_t = time(nil)
        if second == latest.second { return latest.text }
        var parts: tm = tm()
        gmtime_r(&second, &parts)
        func padded(_ number: Int32) -> String { number < 10 ? "0\(number)" : "\(number)" }
        let date: String = "\(padded(parts.tm_mday)) \(months[Int(parts.tm_mon)]) \(parts.tm_year + 1900)"
        let clock: String = [parts.tm_hour, parts.tm_min, parts.tm_sec].map(padded).joined(separator: ":")
        latest = (second, "\(days[Int(parts.tm_wday)]), \(date) \(clock) GMT")
        return latest.text
    }
}
