import FerryPlatform

/// A reading of the monotonic clock. Cheaper than `ContinuousClock`, whose arithmetic is 128 bits wide.
package struct Uptime: Comparable, Hashable, Sendable {
    package var nanoseconds: Int64

    package init(nanoseconds: Int64) { self.nanoseconds = nanoseconds }

    package static var now: Uptime {
        var time: timespec = timespec()
        clock_gettime(CLOCK_MONOTONIC, &time)
        return Uptime(nanoseconds: Int64(time.tv_sec) * 1_000_000_000 + Int64(time.tv_nsec))
    }

    package static var never: Uptime { Uptime(nanoseconds: .max) }

    /// The moment `duration` later. No duration, or one of more than a century, gives `never`.
    package func after(_ duration: Duration?) -> Uptime {
        guard let attoseconds = duration?.attoseconds, self != .never else { return .never }
        guard attoseconds > 0 else { return self }
        // In floating point, since dividing 128 bits is slow.
        let (high, low): (Int64, UInt64) = (Int64(attoseconds >> 64), UInt64(truncatingIfNeeded: attoseconds))
        let added: Double = (Double(high) * 0x1p64 + Double(low)) / 1e9
        return added < 4e18 ? Uptime(nanoseconds: nanoseconds + Int64(added + 0.5)) : .never
    }

    package static func - (later: Uptime, earlier: Uptime) -> Duration {
        .nanoseconds(later.nanoseconds - earlier.nanoseconds)
    }

    package static func < (left: Uptime, right: Uptime) -> Bool { left.nanoseconds < right.nanoseconds }
}

extension Duration {
    /// The duration as an error message gives it: "250 ms" or "1.5 s".
    package var spelledOut: String {
        let milliseconds = Int64(Swift.max(0, Swift.min(self / .milliseconds(1), 1e18)).rounded())
        if milliseconds < 1000 { return "\(milliseconds) ms" }
        return milliseconds % 1000 == 0 ? "\(milliseconds / 1000) s" : "\(Double(milliseconds) / 1000) s"
    }
}
