import Dispatch
import FerryCore

extension Uptime {
    /// Runs `work`, which must not block, at this moment.
    func schedule(_ work: @escaping @Sendable () -> Void) {
        guard self != .never else { return }
        let delay: Int = Int(clamping: max(0, nanoseconds - Uptime.now.nanoseconds))
        DispatchQueue.global().asyncAfter(deadline: .now() + .nanoseconds(delay), execute: work)
    }
}
