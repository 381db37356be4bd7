import Dispatch
import FerryCore
import FoundationEssentials
import Synchronization

/// A running job: where the task that asked for it meets the thread that runs libcurl.
///
/// The thread sleeps while the task is the slow one, which is the back-pressure, and no timeout runs then.
final class Transfer: Interruptible {
    enum Event {
        case chunk(Data)
        /// Answer with `supply`.
        case needsChunk
        case end
    }

    private struct State {
        var connection: Connection?
        var outcome: Result<Void, any Error>?
        var incoming: Data = Data()
        var outgoing: Data?
        var addresses: Route.Addresses?
        var needsChunk: Bool = false
        var facts: FileFacts = FileFacts()
        var reply: Reply?
        var isSignedIn: Bool = false
        /// When the present wait for the server began; nil while the thread waits for the task.
        var waitingSince: Uptime?
        var task: Promise<Void>?
        var isThreadAsleep: Bool = false
    }

    private static let bufferLimit: Int = 512 << 10

    let job: Job
    private let timeouts: FerryTimeouts
    private let load: LoadControl?
    private let sentBefore: Int64
    private let state: Mutex<State> = Mutex(State())
    private let wakeUp: DispatchSemaphore = DispatchSemaphore(value: 0)

    /// Starts `job` when the pool has a connection for it.
    /// - Parameter sentBefore: How much of an upload the server already has.
    init(_ job: Job, for request: FerryRequest, in pool: ConnectionPool, sentBefore: Int64) throws {
        (self.job, timeouts, load, self.sentBefore) = (job, request.timeouts, request.load, sentBefore)
        try load?.watch(self)
        pool.lend(for: job.key) { [self] connection in
            do {
                try Connection.threads.submit { self.run(on: connection, from: pool) }
            } catch {
                interrupt(with: error)
                pool.takeBack(connection, for: job.key)
            }
        }
    }

    // MARK: The task's side

    /// Known once there is an event.
    var facts: FileFacts { state.withLock { $0.facts } }

    /// The server's last word, once the transfer is over.
    var reply: Reply? { state.withLock { $0.reply } }

    var isSignedIn: Bool { state.withLock { $0.isSignedIn } }

    /// Waits until there is an event, without taking it.
    func waitForEvent() async throws {
        while let change = try state.withLock({ try Self.changeToAwait(in: &$0) }) {
            do {
                try await change.value()
            } catch {
                interrupt(with: error)
                throw error
            }
        }
    }

    /// What came before a failure is given before the failure is thrown, so that a download can resume after it.
    func next() async throws -> Event {
        if Task.isCancelled { interrupt(with: CancellationError()) }
        try await waitForEvent()
        return try update { state in
            defer { (state.incoming, state.needsChunk) = (Data(), false) }
            if !state.incoming.isEmpty { return .chunk(state.incoming) }
            try state.outcome?.get()
            return state.outcome == nil ? .needsChunk : .end
        }
    }

    /// An empty chunk ends the upload.
    func supply(_ chunk: Data) { update { $0.outgoing = chunk } }

    func interrupt(with error: any Error) {
        update { state in
            // What is dropped must not leave the rest to pass for the whole.
            guard state.outcome == nil || !state.incoming.isEmpty else { return }
            (state.outcome, state.incoming) = (.failure(error), Data())
            state.connection?.sever()
        }
        load?.unwatch(self)
    }

    private static func changeToAwait(in state: inout State) throws -> Promise<Void>? {
        guard state.incoming.isEmpty else { return nil }
        try state.outcome?.get()
        guard state.outcome == nil, !state.needsChunk else { return nil }
        state.task = Promise()
        return state.task
    }

    // MARK: The thread's side

    var isOver: Bool { state.withLock { $0.outcome != nil } }

    func note(_ facts: FileFacts) { state.withLock { $0.facts = facts } }
    func note(_ reply: Reply?) { state.withLock { $0.reply = reply } }
    func noteActivity() { state.withLock { if $0.isSignedIn { $0.waitingSince = .now } } }

    func noteSignedIn() {
        state.withLock { ($0.isSignedIn, $0.waitingSince) = (true, .now) }
        if job.action.isWrite { load?.noteReachedServer() }
    }

    func noteSent(_ count: Int64) {
        noteActivity()
        guard case .write(let length, _) = job.action else { return }
        load?.noteSent(sentBefore + count, of: length.map { sentBefore + $0 })
    }

    /// Blocks while the buffer is full. Returns whether to go on.
    func deliver(_ bytes: UnsafeRawBufferPointer) -> Bool {
        update { if $0.outcome == nil { $0.incoming.append(contentsOf: bytes) } }
        return sleep { $0.incoming.count < Self.bufferLimit }
    }

    /// Blocks until the task supplies a chunk. Nil to give up.
    func demandChunk() -> Data? {
        update { $0.needsChunk = true }
        return sleep { $0.outgoing != nil } ? state.withLock { $0.outgoing.take() } : nil
    }

    private func run(on connection: Connection, from pool: ConnectionPool) {
        let isWanted: Bool = state.withLock { state in
            if state.outcome == nil { (state.connection, state.waitingSince) = (connection, .now) }
            return state.outcome == nil
        }
        guard isWanted else { return pool.takeBack(connection, for: job.key) }
        checkTime()
        var run: CurlRun?
        let outcome: Result<Void, any Error> = Result {
            if job.route.resolver != nil, connection.addresses.isEmpty { connection.addresses = try lookUp() }
            run = CurlRun(self, on: try connection.prepare())
            let perform: () throws -> Void = { try run?.perform(addresses: connection.addresses) }
            try job.action.isWrite ? connection.uploading(perform) : perform()
        }
        let wasSevered: Bool = state.withLock { state in
            (state.connection, state.waitingSince) = (nil, nil)
            return state.outcome != nil
        }
        let keeps: Bool = run?.leavesConnectionUsable == true && !wasSevered
        // Before the task hears of the end, so that its next request finds the connection.
        if !keeps { connection.close() }
        pool.takeBack(keeps ? connection : nil, for: job.key)
        update { $0.outcome = $0.outcome ?? outcome }
        load?.unwatch(self)
    }

    /// Blocks until the session's resolver has answered. That counts as connecting.
    private func lookUp() throws -> Route.Addresses {
        let task: Task<Void, Never> = Task {
            do {
                let found: Route.Addresses = try await job.route.lookUp()
                update { $0.addresses = found }
            } catch {
                interrupt(with: error)
            }
        }
        defer { task.cancel() }
        guard sleep(isTimed: true, until: { $0.addresses != nil }) else { throw CancellationError() }
        return state.withLock { $0.addresses ?? [:] }
    }

    /// Returns false if the transfer has been stopped.
    private func sleep(isTimed: Bool = false, until isReady: (State) -> Bool) -> Bool {
        while true {
            let goesOn: Bool? = state.withLock { state in
                state.isThreadAsleep = state.outcome == nil && !isReady(state)
                if !isTimed { state.waitingSince = state.isThreadAsleep ? nil : .now }
                return state.isThreadAsleep ? nil : state.outcome == nil
            }
            if let goesOn { return goesOn }
            wakeUp.wait()
        }
    }

    // MARK: Both

    /// Makes a change and wakes whoever waits.
    private func update<Value: Sendable>(_ change: (inout State) throws -> Value) rethrows -> Value {
        var (task, wakesThread): (Promise<Void>?, Bool) = (nil, false)
        defer {
            task?.settle(.success(()))
            if wakesThread { wakeUp.signal() }
        }
        return try state.withLock { state in
            (task, wakesThread, state.isThreadAsleep) = (state.task.take(), state.isThreadAsleep, false)
            return try change(&state)
        }
    }

    /// Ends the transfer if the server has been silent for too long, or else looks again when that could be so.
    private func checkTime() {
        let (isSignedIn, since, isOver): (Bool, Uptime?, Bool) = state.withLock {
            ($0.isSignedIn, $0.waitingSince, $0.outcome != nil)
        }
        guard !isOver else { return }
        let isConnecting: Bool = !isSignedIn && timeouts.connect != nil
        let limit: Duration? = isConnecting ? timeouts.connect : timeouts.idle
        let deadline: Uptime = (since ?? .now).after(limit)
        guard let limit, since != nil, deadline <= .now else {
            let next: Uptime = min(deadline, .now.after(timeouts.idle))
            return max(next, .now.after(.milliseconds(1))).schedule { [weak self] in self?.checkTime() }
        }
        let server: String = job.route.origin.authority
        interrupt(
            with: isConnecting
                ? FerryError(.connectTimedOut, "Cannot connect and sign in to \(server) within \(limit.spelledOut)")
                : FerryError(.idleTimedOut, "Nothing came from or went to \(server) for \(limit.spelledOut)"))
    }
}
