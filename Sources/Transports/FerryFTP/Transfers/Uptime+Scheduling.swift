import Dispatch
import FerryCore

extension Uptime {
    /// Schedules `work`, which must not block, to run at this time.
    func schedule(_ work: @escaping @Sendable () -> Void) {
        guard self != .never else { return }
        let delay = Int(clamping: max(0, nanoseconds - Uptime.now.nanoseconds))
        DispatchQueue.global().asyncAfter(deadline: .now() + .nanoseconds(delay), execute: work)
    }
}
