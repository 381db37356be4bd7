internal import CFerryLinux
import FerryCore
import FerrySockets
import Glibc

/// Reports that the machine has woken from sleep, without polling and without a daemon.
///
/// The kernel cancels a wall-clock timer when that clock jumps, as it does on waking. Unlike setting the clock, a sleep
/// also advances the boot clock relative to the monotonic clock.
@LoopActor
final class SleepWatcher: DescriptorWatcher {
    private let timeAsleep: @Sendable () -> Duration
    private let onWake: @LoopActor () -> Void
    private var lastTimeAsleep: Duration
    private var descriptor: WatchedDescriptor

    /// Watches until ``close()``.
    init(
        timeAsleep: @escaping @Sendable () -> Duration = SleepWatcher.timeAsleepSinceBoot,
        onWake: @escaping @LoopActor () -> Void
    ) throws(FerryError) {
        let timer: Int32 = ferry_timerfd_create(CLOCK_REALTIME, O_NONBLOCK | O_CLOEXEC)
        guard timer >= 0 else { throw FerryError(.systemLimitReached, "Cannot monitor system sleep", errno: errno) }
        var never = itimerspec(it_interval: timespec(), it_value: timespec(tv_sec: .max, tv_nsec: 0))
        ferry_timerfd_settime(timer, Int32(ferry_timer_absolute | ferry_timer_cancel_on_set), &never, nil)
        self.timeAsleep = timeAsleep
        self.onWake = onWake
        lastTimeAsleep = timeAsleep()
        descriptor = WatchedDescriptor(owning: timer)
        try descriptor.watch(with: self)
    }

    func close() { descriptor.close() }

    func descriptorIsReady(_ readiness: Readiness) { noteClockJump() }

    func noteClockJump() {
        // The read fails with ECANCELED, and makes the timer ready for the next jump.
        var expirations: UInt64 = 0
        _ = read(descriptor.rawValue, &expirations, 8)
        let total: Duration = timeAsleep()
        defer { lastTimeAsleep = total }
        if total - lastTimeAsleep > .milliseconds(500) { onWake() }
    }

    nonisolated static func timeAsleepSinceBoot() -> Duration {
        var boot = timespec()
        clock_gettime(CLOCK_BOOTTIME, &boot)
        return Duration(boot) - .nanoseconds(Uptime.now.nanoseconds)
    }
}
