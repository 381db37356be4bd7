import Dispatch
import FerryCore
import FoundationEssentials
import Synchronization

/// A running job, shared between the task that requested it and the thread that runs libcurl.
///
/// For backpressure, the thread sleeps whenever the task falls behind. No timeout runs during that sleep.
final class Transfer: Interruptible {
    enum Event {
        case chunk(Data)
        /// Answer with `supply`.
        case needsChunk
        case end
    }

    private struct State {
        var slot: ConnectionPool.Slot?
        var connection: Connection?
        var outcome: Result<Void, any Error>?
        var incoming = Data()
        var outgoing: Data?
        var addresses: Route.Addresses?
        var needsChunk: Bool = false
        var facts = FileFacts()
        var reply: Reply?
        var refusal: String?
        var hostKeyType: HostKeyType?
        var isSignedIn: Bool = false
        /// When the present wait for the server began; nil while the thread waits for the task.
        var waitingSince: Uptime?
        var task: Promise<Void>?
        var isThreadAsleep: Bool = false
    }

    private static let bufferLimit: Int = 512 << 10

    let job: Job
    private let pool: ConnectionPool
    private let timeouts: FerryTimeouts
    private let load: LoadControl?
    private let sentBefore: Int64
    private let state = Mutex<State>(State())
    private let wakeUp = DispatchSemaphore(value: 0)

    /// Starts `job`, and keeps `slot` until libcurl has finished.
    /// - Parameter sentBefore: How much of an upload the server already has.
    init(_ job: Job, for request: FerryRequest, in slot: ConnectionPool.Slot, sentBefore: Int64) throws {
        self.job = job
        self.sentBefore = sentBefore
        pool = slot.pool
        timeouts = request.timeouts
        load = request.load
        try load?.watch(self)
        state.withLock { $0.slot = slot }
        do {
            try Connection.threads.submit { self.run() }
        } catch {
            releaseSlot()
            interrupt(with: error)
        }
    }

    // MARK: The task's side

    /// Known once there is an event.
    var facts: FileFacts { state.withLock { $0.facts } }

    /// The server's last reply, once the transfer is over.
    var reply: Reply? { state.withLock { $0.reply } }

    var isSignedIn: Bool { state.withLock { $0.isSignedIn } }

    /// Why the server refused a `FileCommand`, once the transfer is over.
    var refusal: String? { state.withLock { $0.refusal } }

    /// The type of the key that an SFTP server showed, once the transfer is over.
    var hostKeyType: HostKeyType? { state.withLock { $0.hostKeyType } }

    /// Whether it has ended and has no data left to read.
    var isExhausted: Bool { state.withLock { $0.outcome != nil && $0.incoming.isEmpty } }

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

    /// Data received before a failure is delivered before the error is thrown, so that a download can resume from
    /// there.
    func next() async throws -> Event {
        if Task.isCancelled { interrupt(with: CancellationError()) }
        try await waitForEvent()
        pool.noteProgress(at: job.route.origin)
        return try update { state in
            defer {
                state.incoming = Data()
                state.needsChunk = false
            }
            if !state.incoming.isEmpty { return .chunk(state.incoming) }
            try state.outcome?.get()
            return state.outcome == nil ? .needsChunk : .end
        }
    }

    /// An empty chunk ends the upload.
    func supply(_ chunk: Data) { update { $0.outgoing = chunk } }

    func interrupt(with error: any Error) {
        update { state in
            // Dropping buffered data fails even a finished transfer, so that a truncated body never looks complete.
            guard state.outcome == nil || !state.incoming.isEmpty else { return }
            state.outcome = .failure(error)
            state.incoming = Data()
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
    func note(_ type: HostKeyType?) { state.withLock { $0.hostKeyType = type } }
    func noteRefusal(_ reason: String) { state.withLock { $0.refusal = reason } }

    func noteActivity() {
        state.withLock { if $0.isSignedIn { $0.waitingSince = .now } }
        pool.noteProgress(at: job.route.origin)
    }

    func noteSignedIn() {
        state.withLock { $0.isSignedIn = true }
        noteActivity()
        if timeouts.connect != nil { watchForSilence() }
        if job.action.isWrite { load?.noteReachedServer() }
    }

    func noteSent(_ count: Int64) {
        noteActivity()
        guard case .write(let length, _, _) = job.action, length != 0 else { return }
        load?.noteSent(sentBefore + count, of: length.map { sentBefore + $0 })
    }

    /// Blocks while the buffer is full. Returns whether to continue.
    func deliver(_ bytes: UnsafeRawBufferPointer) -> Bool {
        update { if $0.outcome == nil { $0.incoming.append(contentsOf: bytes) } }
        pool.noteProgress(at: job.route.origin)
        return sleep { $0.incoming.count < Self.bufferLimit }
    }

    /// Blocks until the task supplies a chunk. Returns nil to abort.
    func demandChunk() -> Data? {
        update { $0.needsChunk = true }
        return sleep { $0.outgoing != nil } ? state.withLock { $0.outgoing.take() } : nil
    }

    private func run() {
        defer { releaseSlot() }
        guard !isOver else { return }
        let connection: Connection = pool.lend(for: job.key)
        state.withLock { state in
            state.connection = connection
            state.waitingSince = .now
        }
        if let limit = timeouts.connect { watchLogin(limit: limit) } else { watchForSilence() }
        var run: CurlRun?
        let outcome: Result<Void, any Error> = Result {
            guard !isOver else { throw CancellationError() }
            if job.route.needsLookUp, connection.addresses.isEmpty { connection.addresses = try lookUp() }
            run = try CurlRun(self, on: connection)
            let perform: () throws -> Void = { try run?.perform() }
            try job.action.isWrite ? connection.uploading(perform) : perform()
        }
        let wasSevered: Bool = state.withLock { state in
            state.connection = nil
            state.waitingSince = nil
            return state.outcome != nil
        }
        let keeps: Bool = run?.leavesConnectionUsable == true && !wasSevered
        // Return the connection before notifying the task, so that its next request can reuse it.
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
            let shouldContinue: Bool? = state.withLock { state in
                state.isThreadAsleep = state.outcome == nil && !isReady(state)
                if !isTimed { state.waitingSince = state.isThreadAsleep ? nil : .now }
                return state.isThreadAsleep ? nil : state.outcome == nil
            }
            if let shouldContinue { return shouldContinue }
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
            task = state.task.take()
            wakesThread = state.isThreadAsleep
            state.isThreadAsleep = false
            return try change(&state)
        }
    }

    /// The slot is released outside the lock, because that may start another request.
    private func releaseSlot() { _ = state.withLock { $0.slot.take() } }

    private func watchLogin(limit: Duration) {
        let message: String = "Cannot connect and sign in to \(job.route.origin.authority) within \(limit.spelledOut)"
        let watchdog = Watchdog(limit: limit) { [weak self] in
            self?.state.withLock { $0.outcome == nil && !$0.isSignedIn ? $0.waitingSince : nil }
        } expire: { [weak self] in
            self?.interrupt(with: FerryError(.connectTimedOut, message))
        }
        watchdog.start()
    }

    private func watchForSilence() {
        guard let limit = timeouts.idle else { return }
        let message: String = "No data moved to or from \(job.route.origin.authority) for \(limit.spelledOut)"
        let watchdog = Watchdog(limit: limit) { [weak self] in
            self?.state.withLock { $0.outcome == nil ? $0.waitingSince ?? .now : nil }
        } expire: { [weak self] in
            self?.interrupt(with: FerryError(.idleTimedOut, message))
        }
        watchdog.start()
    }
}
