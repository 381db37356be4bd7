import Ferry
import FerryReachability
import FerrySQLite
import FoundationEssentials

/// Runs one journal's transfers, on a thread that may block. Each change goes to the journal first, and then here.
actor Engine: TransferService {
    struct Run {
        let attempt: Attempt
        let task: Task<Void, Never>
        var meter: RateMeter = RateMeter()
        /// What the app has asked it to become.
        var wish: FerryTransfer.State?
    }

    private static let retention: TimeInterval = 7 * 86_400

    let journal: TransferJournal
    let configuration: FerryTransferQueue.Configuration
    let monitor: any FerryPathMonitor
    /// The session's identifier in the daemon, which alone starts commands and posts notifications.
    let identifier: String?

    var settings: Settings = Settings()
    var schedule: Schedule = Schedule()
    var runs: [Int64: Run] = [:]
    var lists = TransferLists()
    /// By group, and under nil for all.
    var tallies: [String?: Tally] = [:]
    var sessions: [StoredConnection: FerrySession] = [:]
    var surroundings: Surroundings = Surroundings()
    var announcements: Announcements = Announcements()
    var alarm: (date: Date, task: Task<Void, Never>)?
    var ticker: Task<Void, Never>?
    /// Calls that wait for news of a transfer, or under nil for a completion.
    var waiters: [Int64?: Observers] = [:]
    /// It starts nothing more, but still answers calls.
    private(set) var isHalted: Bool = false
    private(set) var isClosed: Bool = false

    private let executor: SQLiteExecutor = SQLiteExecutor()
    private var lastPruning: Date = .distantPast

    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    private init(path: String, configuration: FerryTransferQueue.Configuration, identifier: String?) throws {
        (journal, self.configuration, self.identifier) = (try TransferJournal(path: path), configuration, identifier)
        monitor = configuration.pathMonitor ?? FerrySystemPathMonitor()
    }

    /// - Parameter settings: Nil to keep the journal's.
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

    /// Whether nothing will happen until somebody asks.
    var isIdle: Bool { schedule.isEmpty && !announcements.isBusy }

    /// Stops all that can go on later. Returns the transfers that cannot, such as a POST, which are left to end.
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
        (isClosed, sessions) = (true, [:])
        journal.close()
        for observers in waiters.values { observers.notify() }
    }

    /// Stores a verdict on what was `old`, and acts on it.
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

    /// Takes in a record as the journal has it.
    func admit(_ record: Record) {
        count(record, sign: 1)
        guard record.state != .running else { return }
        guard record.state.isActive else { return schedule.remove(record.number) }
        schedule.enter(record.number, priority: record.priority, needs: record.needs, start: record.start)
    }

    func configure(_ new: Settings) throws {
        try new.validate()
        if new != settings { try journal.transaction(isSynced: true) { try journal.set("settings", to: new) } }
        (settings, schedule.limit) = (new, new.concurrency)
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
            // Nobody can cancel these transfers any more, which is what would have removed their bytes.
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
                // The network may be another by now.
                if record.state == .waitingForNetwork { schedule.hasten(record.number) }
                guard record.state == .running else { continue }
                let verdict: Verdict = Verdict(on: .interrupted, of: record, policy: .never, now: Date(), chance: 0)
                try apply(verdict, to: record, isSynced: false)
            }
            last = end.number
        }
        startCommands()
        advance()
    }
}
