import Ferry
import FerryReachability
import FerrySQLite
import FoundationEssentials

/// Runs one journal's transfers, on a thread that may block. Each change is journaled before it is applied in memory.
actor Engine: TransferService {
    struct Run {
        let attempt: Attempt
        let task: Task<Void, Never>
        var meter = RateMeter()
        /// The state that the app has requested.
        var requestedState: FerryTransfer.State?
    }

    private static let retention: TimeInterval = 7 * 86_400

    let journal: TransferJournal
    let configuration: FerryTransferQueue.Configuration
    let monitor: any FerryPathMonitor
    /// The session's identifier, if it runs in the daemon. Only the daemon runs commands and posts notifications.
    let identifier: String?

    var settings = Settings()
    var schedule = Schedule()
    var runs: [Int64: Run] = [:]
    var lists = TransferLists()
    /// Totals by group. The nil key covers all transfers.
    var tallies: [String?: Tally] = [:]
    var sessions: [StoredConnection: FerrySession] = [:]
    var surroundings = Surroundings()
    var announcements = Announcements()
    var alarm: (date: Date, task: Task<Void, Never>)?
    var ticker: Task<Void, Never>?
    /// Calls that wait for a transfer to change, by its number. The nil key holds those that wait for a completion.
    var waiters: [Int64?: Observers] = [:]
    /// A halted engine starts no more transfers, but still answers calls.
    private(set) var isHalted: Bool = false
    private(set) var isClosed: Bool = false

    private let executor = SQLiteExecutor()
    private var lastPruning: Date = .distantPast

    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    private init(path: String, configuration: FerryTransferQueue.Configuration, identifier: String?) throws {
        journal = try TransferJournal(path: path)
        self.configuration = configuration
        self.identifier = identifier
        monitor = configuration.pathMonitor ?? FerrySystemPathMonitor()
    }

    /// - Parameter settings: Nil to keep the settings stored in the journal.
    static func open(
        _ path: String, configuration: FerryTransferQueue.Configuration = .init(), settings: Settings? = nil,
        identifier: String? = nil
    ) async throws -> Engine {
        let engine: Engine = try await BlockingPool.disk.run {
            try Engine(path: path, configuration: configuration, identifier: identifier)
        }
        do {
            try await engine.recover(with: settings)
        } catch {
            await engine.close()
            throw error
        }
        return engine
    }

    /// Whether the engine has nothing to do until the next call.
    var isIdle: Bool { schedule.isEmpty && !announcements.isBusy }

    /// Stops the transfers that can be resumed later. Returns the others, such as a POST, which are left to finish.
    @discardableResult
    func halt() -> [Record] {
        isHalted = true
        alarm.take()?.task.cancel()
        surroundings.stop()
        for run in runs.values where run.attempt.isRepeatable { run.task.cancel() }
        return runs.values.filter { !$0.attempt.isRepeatable }.map(\.attempt.record)
    }

    /// Halts, and waits until nothing runs.
    func drain() async {
        halt()
        for run in Array(runs.values) { await run.task.value }
    }

    func close() async {
        await drain()
        isClosed = true
        sessions = [:]
        journal.close()
        for observers in waiters.values { observers.notify() }
    }

    /// Stores a verdict and acts on it. `old` is the record before the change.
    func apply(_ verdict: Verdict, to old: Record, isSynced: Bool, alongWith more: () throws -> Void = {}) throws {
        let new: Record = verdict.record
        try journal.urgentTransaction(isSynced: isSynced) {
            try more()
            try journal.update(new)
            if new.state.isFinished { try journal.forgetJob(of: new.number, onlyIfSecret: new.state == .failed) }
            if new.kind == .upload, new.state.isFinished, !new.keepsUpload {
                try journal.forgetUpload(of: new.number)
            }
            if let completion = verdict.completion, new.leavesCompletions {
                try journal.addCompletion(completion, reply: verdict.reply)
            }
        }
        count(old, sign: -1)
        admit(new)
        waiters.removeValue(forKey: new.number)?.notify()
        if verdict.completion != nil { waiters.removeValue(forKey: nil)?.notify() }
        if let news = verdict.completion ?? (new.state == .waitingForCredential ? new : nil) { announce(news) }
    }

    /// Adds a record from the journal to the in-memory state.
    func admit(_ record: Record) {
        count(record, sign: 1)
        guard record.state != .running else { return }
        guard record.state.isActive else { return schedule.remove(record.number) }
        schedule.enter(record.number, priority: record.priority, needs: record.needs, start: record.start)
    }

    func configure(_ new: Settings) throws {
        try new.validate()
        if new != settings { try journal.transaction(isSynced: true) { try journal.set("settings", to: new) } }
        settings = new
        schedule.limit = new.concurrency
    }

    /// Drops old transfers, at most once an hour.
    func prune(now: Date) {
        guard abs(now.timeIntervalSince(lastPruning)) > 3600 else { return }
        lastPruning = now
        while let old = try? journal.transaction(isSynced: false, { try journal.prune(before: now - Self.retention) }),
            !old.isEmpty
        {
            for record in old {
                count(record, sign: -1)
                lists.remove(record)
            }
            // Cancelling would have removed their partial files, but pruned transfers can no longer be cancelled.
            let remains: [FerryResumeData] = old.filter { $0.state == .failed }.compactMap(\.remains)
            if !remains.isEmpty { Task { for data in remains { try? await data.discard() } } }
        }
    }

    private func count(_ record: Record, sign: Int) {
        tallies[nil, default: Tally()].add(record, sign: sign)
        guard let group = record.group else { return }
        tallies[group, default: Tally()].add(record, sign: sign)
        if tallies[group]?.count == 0 { tallies[group] = nil }
    }

    private func recover(with wanted: Settings?) throws {
        settings = try journal.setting("settings") ?? Settings()
        try configure(wanted ?? settings)
        var last: Int64 = 0
        while case let page = try journal.records(inGroup: nil, after: last), let end = page.last {
            for record in page {
                admit(record)
                lists.add(record) { [journal] in try? journal.job(of: record.number) }
                // The network may have changed since the journal was last open.
                if record.state == .waitingForNetwork { schedule.hasten(record.number) }
                guard record.state == .running else { continue }
                let verdict = Verdict(on: .interrupted, of: record, policy: .never, now: Date(), chance: 0)
                try apply(verdict, to: record, isSynced: false)
            }
            last = end.number
        }
        startCommands()
        advance()
    }
}
