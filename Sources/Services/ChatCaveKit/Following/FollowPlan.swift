/// Decides when a feed listens, polls or waits. It does no I/O.
///
/// Whatever ends a stream, a poll comes next: it fetches what was missed, and tells a room that is gone from a server
/// that is down, and either from events that do not get through.
struct FollowPlan {
    enum Step: Equatable {
        case listen
        case poll
    }

    /// How many polls are made before events that did not get through are tried again.
    private static let pollsInFallback: Int = 30
    private static let longestWait: Duration = .seconds(30)

    private(set) var step: Step
    /// What to wait before the step.
    private(set) var wait: Duration = .zero
    /// Whether polling stands in for events, and does not just bridge two streams.
    private(set) var isInFallback: Bool = false
    private let interval: Duration
    private var pollsLeft: Int = 0
    private var failures: Int = 0

    /// - Parameter knowsStart: If not, a poll must first find the newest message.
    init(interval: Duration, knowsStart: Bool) {
        self.interval = min(max(interval, .milliseconds(50)), .seconds(86_400))
        step = knowsStart ? .listen : .poll
    }

    /// - Parameter worked: False if it never began, fell silent or made no sense.
    mutating func streamEnded(worked: Bool) {
        (step, wait, isInFallback, pollsLeft) = (.poll, .zero, !worked, worked ? 1 : Self.pollsInFallback)
    }

    mutating func pollSucceeded(hasMore: Bool) {
        failures = 0
        guard !hasMore else {
            (step, wait) = (.poll, .zero)
            return
        }
        // The wait keeps a server that ends every stream at once from making a busy loop.
        wait = pollsLeft > 0 ? interval : .zero
        pollsLeft = max(0, pollsLeft - 1)
        step = pollsLeft > 0 ? .poll : .listen
    }

    /// - Parameter jitter: From 0 to 1. It spreads the clients of a server that has restarted.
    mutating func pollFailed(jitter: Double) {
        let longest: Duration = min(interval / 4 * (1 << min(failures, 12)), Self.longestWait)
        // The outage explains why the stream failed, so events get another try as soon as it is over.
        (step, wait, isInFallback, pollsLeft) = (.poll, longest * (1 - jitter / 2), false, 0)
        failures += 1
    }
}
