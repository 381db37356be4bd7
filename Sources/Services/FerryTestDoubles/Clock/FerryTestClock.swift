import FerryCore
import Synchronization

/// A clock that moves only when a test moves it.
///
/// ```swift
/// let clock = FerryTestClock()
/// configuration.clock = clock
/// async let response = FerrySession(configuration: configuration).data(from: url)
/// let wait = try await clock.advanceToNextWake()
/// ```
public final class FerryTestClock: Clock, Sendable {
    /// A moment on a test clock.
    public struct Instant: InstantProtocol {
        /// The time since the clock was made.
        public let offset: Swift.Duration

        /// The moment `duration` later.
        public func advanced(by duration: Swift.Duration) -> Instant { Instant(offset: offset + duration) }

        /// The time from this moment to `other`.
        public func duration(to other: Instant) -> Swift.Duration { other.offset - offset }

        /// Whether `left` is the earlier.
        public static func < (left: Instant, right: Instant) -> Bool { left.offset < right.offset }
    }

    private struct State {
        var now = Instant(offset: .zero)
        var sleepers: [(deadline: Instant, alarm: Promise<Void>)] = []
        var sleeps: [Swift.Duration] = []
        var observers = Observers()
    }

    private let advancesAutomatically: Bool
    private let state = Mutex<State>(State())

    /// Makes a clock. One that advances automatically ends each sleep at once, by jumping to its deadline.
    public init(advancesAutomatically: Bool = false) { self.advancesAutomatically = advancesAutomatically }

    /// The present moment.
    public var now: Instant { state.withLock { $0.now } }

    /// Zero: the clock is exact.
    public var minimumResolution: Swift.Duration { .zero }

    /// The length of every sleep that was asked for, in order.
    public var sleeps: [Swift.Duration] { state.withLock { $0.sleeps } }

    /// Waits until the clock has been moved to `deadline`, or the task is cancelled.
    public func sleep(until deadline: Instant, tolerance: Swift.Duration? = nil) async throws {
        try Task.checkCancellation()
        let alarm = Promise<Void>()
        let observers: Observers = state.withLock { state in
            state.sleeps.append(max(.zero, state.now.duration(to: deadline)))
            state.sleepers.append((deadline, alarm))
            return state.observers.take()
        }
        defer { state.withLock { $0.sleepers.removeAll { $0.alarm === alarm } } }
        move { advancesAutomatically ? deadline : $0 }
        observers.notify()
        try await alarm.value()
    }

    /// Advances the clock, and wakes the tasks whose deadlines have passed. The clock never moves backwards.
    public func advance(by duration: Swift.Duration) { move { $0.advanced(by: duration) } }

    /// Waits until a task is sleeping on the clock, and returns the time until the earliest deadline.
    ///
    /// - Throws: `totalTimedOut` if no task sleeps within `timeout` of real time.
    @discardableResult
    public func waitForSleeper(timeout: Swift.Duration = .seconds(30)) async throws -> Swift.Duration {
        try await withTimeLimit(timeout, for: "a task to sleep on the test clock") { [self] in
            while true {
                let (left, change): (Swift.Duration?, Promise<Void>) = state.withLock { state in
                    let next: Instant? = state.sleepers.filter { !$0.alarm.isSettled }.map(\.deadline).min()
                    return (next.map(state.now.duration), state.observers.add())
                }
                if let left { return left }
                try await change.value()
            }
        }
    }

    /// Waits until a task sleeps on the clock, moves the clock to the end of that sleep, and returns how far that was.
    ///
    /// - Throws: `totalTimedOut` if none sleeps within `timeout` of real time.
    @discardableResult
    public func advanceToNextWake(timeout: Swift.Duration = .seconds(30)) async throws -> Swift.Duration {
        let left: Swift.Duration = try await waitForSleeper(timeout: timeout)
        advance(by: left)
        return left
    }

    private func move(to moment: (_ now: Instant) -> Instant) {
        let due: [(deadline: Instant, alarm: Promise<Void>)] = state.withLock { state in
            let now: Instant = max(state.now, moment(state.now))
            state.now = now
            defer { state.sleepers.removeAll { $0.deadline <= now } }
            return state.sleepers.filter { $0.deadline <= now }
        }
        for sleeper in due.sorted(by: { $0.deadline < $1.deadline }) { sleeper.alarm.settle(.success(())) }
    }
}
