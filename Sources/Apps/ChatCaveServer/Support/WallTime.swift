import FerryJSON
import FoundationEssentials
import Glibc

/// A moment by the calendar, to the millisecond.
struct WallTime: Comparable, Sendable, CustomStringConvertible {
    /// Since 1970.
    let milliseconds: Int

    static var now: WallTime {
        var time: timespec = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return WallTime(milliseconds: time.tv_sec * 1000 + time.tv_nsec / 1_000_000)
    }

    func after(seconds: Int) -> WallTime { WallTime(milliseconds: milliseconds + seconds * 1000) }

    static func < (left: WallTime, right: WallTime) -> Bool { left.milliseconds < right.milliseconds }

    /// ISO 8601, always with three decimals: a client with a fixed date format needs them.
    var description: String {
        let whole: String = Timestamp.text(for: Date(timeIntervalSince1970: Double(milliseconds / 1000))) ?? ""
        return "\(whole.dropLast()).\(String(1000 + milliseconds % 1000).dropFirst())Z"
    }
}
