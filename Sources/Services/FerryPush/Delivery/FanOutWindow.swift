import Ferry
import FerrySockets
import Synchronization

/// The state that a fan-out's tasks share. A feeder adds recipients, workers turn them into results, and a reporter
/// delivers those.
///
/// A recipient occupies a slot from before it is read until its result is reported. Workers are reused, because a task
/// per push would spend much of its time allocating a stack. Waits cannot be cancelled, so that no result is lost.
final class FanOutWindow<Recipient: Sendable, Report: Sendable>: Sendable {
    typealias Results = [(Recipient, Report)]
    private typealias Waiter = UnsafeContinuation<Void, Never>

    private struct State {
        var room: Int
        var recipients = Queue<Recipient>()
        var results: Results = []
        /// The number of workers minus the number of recipients that have no result yet.
        var spareWorkerCount: Int = 0
        var hasAllRecipients: Bool = false
        var hasAllResults: Bool = false
        var isAbandoned: Bool = false
        var isHandOverDue: Bool = false
        var feeder: Waiter?
        var idleWorkers: [Waiter] = []
        var reporter: Waiter?
    }

    /// Recipients and results change threads in batches. Waking a thread for each would cost more than sending it.
    private static var handOverDelay: Duration { .milliseconds(1) }

    private let state: Mutex<State>

    init(size: Int) { state = Mutex(State(room: size)) }

    // MARK: The feeder

    /// Waits for a free slot. Returns false if the results are no longer wanted.
    func enter() async -> Bool {
        await wait(until: { $0.room > 0 || $0.isAbandoned }, parking: { $0.feeder = $1 })
        return state.withLock { state in
            state.room -= 1
            return !state.isAbandoned
        }
    }

    /// Returns true if the caller must start another worker.
    func offer(_ recipient: Recipient) -> Bool {
        defer { scheduleHandOver() }
        return state.withLock { state in
            state.recipients.append(recipient)
            guard state.spareWorkerCount > 0 else { return true }
            state.spareWorkerCount -= 1
            return false
        }
    }

    func endRecipients() { change { $0.hasAllRecipients = true } }

    /// Call it when the workers have ended.
    func endResults() { change { $0.hasAllResults = true } }

    // MARK: Workers

    /// Nil when there will be no more.
    func nextRecipient() async -> Recipient? {
        while true {
            let (recipient, isOver): (Recipient?, Bool) = state.withLock {
                ($0.recipients.popFirst(), $0.hasAllRecipients)
            }
            if recipient != nil || isOver { return recipient }
            await wait(until: { !$0.recipients.isEmpty || $0.hasAllRecipients }, parking: { $0.idleWorkers.append($1) })
        }
    }

    func add(_ result: Report, for recipient: Recipient) {
        state.withLock { state in
            state.results.append((recipient, result))
            state.spareWorkerCount += 1
        }
        scheduleHandOver()
    }

    // MARK: The reporter

    /// All the results that have come, waiting for one if need be. Nil at the end.
    func nextResults() async -> Results? {
        await wait(until: { !$0.results.isEmpty || $0.hasAllResults }, parking: { $0.reporter = $1 })
        return state.withLock { state in
            defer { state.results = [] }
            return state.results.isEmpty ? nil : state.results
        }
    }

    func release(_ count: Int) { change { $0.room += count } }

    func abandon() { change { $0.isAbandoned = true } }

    // MARK: Waiting and waking

    private func wait(until isMet: (State) -> Bool, parking park: (inout State, Waiter) -> Void) async {
        guard !state.withLock({ isMet($0) }) else { return }
        await withUnsafeContinuation { (waiter: Waiter) in
            state.withLock { if isMet($0) { waiter.resume() } else { park(&$0, waiter) } }
        }
    }

    private func scheduleHandOver() {
        let wasDue: Bool = state.withLock { state in
            defer { state.isHandOverDue = true }
            return state.isHandOverDue
        }
        guard !wasDue else { return }
        EventLoop.shared.enqueue {
            let timer: LoopTimer = LoopTimer { self.change { $0.isHandOverDue = false } }
            timer.schedule(at: Uptime.now.after(Self.handOverDelay))
        }
    }

    /// Makes a change, and wakes the tasks that can now proceed.
    private func change(_ body: (inout State) -> Void) {
        let ready: [Waiter] = state.withLock { state in
            body(&state)
            let count: Int = min(state.idleWorkers.count, state.hasAllRecipients ? .max : state.recipients.count)
            var ready: [Waiter] = Array(state.idleWorkers.suffix(count))
            state.idleWorkers.removeLast(count)
            if state.room > 0 || state.isAbandoned, let feeder = state.feeder.take() { ready.append(feeder) }
            if !state.results.isEmpty || state.hasAllResults, let reporter = state.reporter.take() {
                ready.append(reporter)
            }
            return ready
        }
        for waiter in ready { waiter.resume() }
    }
}
