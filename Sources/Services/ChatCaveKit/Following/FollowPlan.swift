/// Decides when a feed listens, polls or waits. It does no I/O.
///
/// A poll follows every stream, however the stream ended. It fetches missed messages, and distinguishes a deleted room,
/// a server that is down, and a network that blocks server-sent events.
struct FollowPlan {
    enum Step: Equatable {
        case listen
        case poll
    }

    /// How many polls are made after a failed stream before streaming is tried again.
    private static let pollsInFallback: Int = 30
    private static let longestWait: Duration = .seconds(30)

    private(set) var step: Step
    /// How long to wait before the step.
    private(set) var wait: Duration = .zero
    /// Whether polling has replaced streaming, rather than just covering the gap between two streams.
    private(set) var isInFallback: Bool = false
    private let interval: Duration
    private var pollsLeft: Int = 0
    private var failures: Int = 0

    /// - Parameter knowsStart: Whether the starting point is known. If not, a poll must first find the newest message.
    init(interval: Duration, knowsStart: Bool) {
        self.interval = min(max(interval, .milliseconds(50)), .seconds(86_400))
        step = knowsStart ? .listen : .poll
    }

    /// - Parameter worked: False if the stream never opened, went silent or was malformed.
    mutating func streamEnded(worked: Bool) {
        step = .poll
        wait = .zero
        isInFallback = !worked
        pollsLeft = worked ? 1 : Self.pollsInFallback
    }

    mutating func pollSucceeded(hasMore: Bool) {
        failures = 0
        guard !hasMore else {
            step = .poll
            wait = .zero
            return
        }
        // The wait keeps a server that ends every stream at once from making a busy loop.
        wait = pollsLeft > 0 ? interval : .zero
        pollsLeft = max(0, pollsLeft - 1)
        step = pollsLeft > 0 ? .poll : .listen
    }

    /// - Parameter jitter: From 0 to 1. It spreads out the clients' retries after a server restart.
    mutating func pollFailed(jitter: Double) {
        let longest: Duration = min(interval / 4 * (1 << min(failures, 12)), Self.longestWait)
        // The outage explains why the stream failed, so events get another try as soon as it is over.
        step = .poll
        wait = longest * (1 - jitter / 2)
        isInFallback = false
        pollsLeft = 0
        failures += 1
    }
}
