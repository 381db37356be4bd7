import FerryClient
import FerryCore
import Synchronization

/// A bandwidth limit, shared by all the downloads that are given this instance.
public final class FerryRateLimit: Sendable {
    /// The most unused time that carries over, in nanoseconds, so that a pause is not followed by a burst.
    private static let credit: Int64 = 100_000_000

    /// The maximum number of bytes per second.
    public let bytesPerSecond: Int
    private let bookedUntil = Mutex<Uptime?>(nil)

    /// Makes a limit of at least 1 byte a second.
    public init(bytesPerSecond: Int) { self.bytesPerSecond = bytesPerSecond }

    /// The most to pass at once, so that progress moves evenly.
    package var portion: Int { max(1, bytesPerSecond / 20) }

    /// Reserves bandwidth for `count` bytes, and returns how long they must wait.
    package func delay(for count: Int, at now: Uptime) -> Duration {
        bookedUntil.withLock { booked in
            let start: Uptime = booked.map { max($0, Uptime(nanoseconds: now.nanoseconds - Self.credit)) } ?? now
            let end: Uptime = start.after(.seconds(count) / bytesPerSecond)
            booked = end
            return max(.zero, end - now)
        }
    }
}
