import FoundationEssentials
import Glibc

/// A wall-clock time, with millisecond precision.
struct WallTime: Comparable, Sendable, CustomStringConvertible {
    private static let format = Date.ISO8601FormatStyle(includingFractionalSeconds: true)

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
        // A Double may fall just short of the millisecond, and some versions of Foundation round down.
        Self.format.format(Date(timeIntervalSince1970: (Double(milliseconds) + 0.25) / 1000))
    }
}
