import Ferry
import FerrySockets
import Synchronization

/// Where a fan-out's tasks meet: one feeds it tokens, workers turn them into results, and one reports those.
///
/// A token takes room from before it is read until its result has been reported. Workers are kept, as a task for each
/// push spends much of its time on allocating a stack. No wait can be cancelled, so that no result is lost.
final class FanOutWindow: Sendable {
    typealias Results = [(FerryDeviceToken, FerryPushResult)]
    private typealias Waiter = UnsafeContinuation<Void, Never>

    private struct State {
        var room: Int
        var tokens: Queue<FerryDeviceToken> = Queue()
        var results: Results = []
        /// Workers, less the tokens that have no result yet.
        var spareWorkerCount: Int = 0
        var hasAllTokens: Bool = false
        var hasAllResults: Bool = false
        var isAbandoned: Bool = false
        var isHandOverDue: Bool = false
        var feeder: Waiter?
        var idleWorkers: [Waiter] = []
        var reporter: Waiter?
    }

    /// Tokens and results change threads in batches. Waking a thread for each would cost more than sending it.
    private static let handOverDelay: Duration = .milliseconds(1)

    private let state: Mutex<State>

    init(size: Int) { state = Mutex(State(room: size)) }

    // MARK: The feeder

    /// Waits for room. Returns false if nobody wants results any more.
    func enter() async -> Bool {
        await wait(until: { $0.room > 0 || $0.isAbandoned }, parking: { $0.feeder = $1 })
        return state.withLock { state in
            state.room -= 1
            return !state.isAbandoned
        }
    }

    /// Returns true if the caller must start another worker.
    func offer(_ token: FerryDeviceToken) -> Bool {
        defer { scheduleHandOver() }
        return state.withLock { state in
            state.tokens.append(token)
            guard state.spareWorkerCount > 0 else { return true }
            state.spareWorkerCount -= 1
            return false
        }
    }

    func endTokens() { change { $0.hasAllTokens = true } }

    /// Call it when the workers have ended.
    func endResults() { change { $0.hasAllResults = true } }

    // MARK: Workers

    /// Nil when there will be no more.
    func nextToken() async -> FerryDeviceToken? {
        while true {
            let (token, isOver): (FerryDeviceToken?, Bool) = state.withLock { ($0.tokens.popFirst(), $0.hasAllTokens) }
            if token != nil || isOver { return token }
            await wait(until: { !$0.tokens.isEmpty || $0.hasAllTokens }, parking: { $0.idleWorkers.append($1) })
        }
    }

    func add(_ result: FerryPushResult, for token: FerryDeviceToken) {
        state.withLock { state in
            state.results.append((token, result))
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

    /// Makes a change, and wakes whoever can now go on.
    private func change(_ body: (inout State) -> Void) {
        let ready: [Waiter] = state.withLock { state in
            body(&state)
            let count: Int = min(state.idleWorkers.count, state.hasAllTokens ? .max : state.tokens.count)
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
