import Ferry
import FoundationEssentials

extension Engine {
    /// Shorter than a client's idle timeout.
    private static let longestWait: Duration = .seconds(20)

    func perform(_ call: Call) async throws -> Reply {
        try checkOpen()
        defer { advance() }
        switch call {
        case .configure(let settings):
            try configure(settings)
            startCommands()
        case .add(let transfers):
            let added: [Record?] = try journal.transaction(isSynced: true) { try transfers.map(journal.insert) }
            for case (let record?, let transfer) in zip(added, transfers) {
                admit(record)
                lists.add(record) { transfer.job }
            }
        case .pause(let id): try await stop(id, as: .paused)
        case .cancel(let id): try await stop(id, as: .cancelled)
        case .resume(let id, let credential): try resume(try journal.record(id: id), with: credential)
        case .prioritize(let id, let priority):
            let old: Record = try journal.record(id: id)
            guard !old.state.isFinished else { throw refusal(old, "given a priority") }
            var new: Record = old
            new.priority = priority
            try apply(Verdict(new, becoming: old.state, now: Date()), to: old, isSynced: true)
        case .get(let id, let state):
            let record: Record = shown(try journal.record(id: id))
            guard record.state == state else { return Reply(transfers: [record]) }
            try await waitForNews(of: record.number)
            return Reply(transfers: [shown(try journal.record(id: id))])
        case .list(let group, let last):
            return Reply(transfers: try journal.records(inGroup: group, after: last).map(shown))
        case .progress(let group): return progress(of: group)
        case .completions(let last):
            if try journal.completions(after: last, limit: 1).isEmpty { try await waitForNews(of: nil) }
            fallthrough
        case .pendingCompletions(let last): return Reply(completions: try journal.completions(after: last, limit: 256))
        case .acknowledge(let number): try journal.transaction(isSynced: false) { try journal.removeCompletion(number) }
        }
        return Reply()
    }

    private func checkOpen() throws {
        if isClosed { throw FerryError(.sessionInvalidated, "The transfer queue has been closed") }
    }

    private func stop(_ id: String, as state: FerryTransfer.State) async throws {
        var record: Record = try journal.record(id: id)
        while let run = runs[record.number] {
            guard state == .cancelled || record.isRepeatable else {
                throw FerryError(
                    .invalidTransferState, "A request that is not safe to repeat cannot be paused once begun")
            }
            if run.requestedState != .cancelled { runs[record.number]?.requestedState = state }
            run.task.cancel()
            await run.task.value
            try checkOpen()
            record = try journal.record(id: id)
        }
        guard record.state != state else { return }
        guard !record.state.isFinished || (record.state == .failed && state == .cancelled) else {
            throw refusal(record, state.rawValue)
        }
        let job: Job? = try? journal.job(of: record.number)
        let upload: FerryUploadResumeData? = try? journal.upload(of: record.number)
        try apply(Verdict(record, becoming: state, now: Date()), to: record, isSynced: true)
        guard state == .cancelled else { return }
        if let job, let upload { discard(upload, of: record, job: job) }
        await Attempt.discardBytes(of: record, url: job?.url)
    }

    private func resume(_ old: Record, with credential: StoredCredential?) throws {
        guard old.state != .succeeded, old.state != .cancelled else { throw refusal(old, "resumed") }
        guard old.state != .running || credential != nil else { return }
        guard var job = try journal.job(of: old.number) else {
            throw FerryError(
                .invalidTransferState,
                "The request of transfer \(old.id) may have held a secret, and was forgotten when it failed: add it again"
            )
        }
        var new: Record = old
        // Skip the retry delay after a failure, but keep an earliest start time.
        if old.failure != nil {
            new.start = nil
            new.failure = nil
            new.status = nil
        }
        new.failureCount = 0
        new.mostBytes = 0
        new.firstStart = nil
        let verdict = Verdict(new, becoming: old.state == .running ? .running : .queued, now: Date())
        try apply(verdict, to: old, isSynced: true) {
            guard let credential else { return }
            job.signIn(with: credential)
            try journal.forgetJob(of: old.number)
            try journal.insert(job, of: old.number)
        }
    }

    private func refusal(_ record: Record, _ verb: String) -> FerryError {
        FerryError(.invalidTransferState, "Transfer \(record.id) cannot be \(verb): it has ended as \(record.state)")
    }

    /// The record with its live values, which are not in the journal.
    private func shown(_ record: Record) -> Record {
        var record: Record = record
        if let run = runs[record.number] {
            let latest: Record = run.attempt.latest
            record.bytes = latest.bytes
            record.total = latest.total
            record.bytesPerSecond = run.meter.bytesPerSecond
        } else if record.state == .queued, record.start ?? .distantPast <= Date() {
            let lacking: Conditions = record.needs.subtracting(schedule.conditions).intersection(surroundings.known)
            if !lacking.isEmpty { record.state = lacking == .mainsPower ? .waitingForPower : .waitingForNetwork }
        }
        return record
    }

    private func progress(of group: String?) -> Reply {
        var (tally, rate): (Tally, Double) = (tallies[group] ?? Tally(), 0)
        for run in runs.values where group == nil || run.attempt.record.group == group {
            tally.add(run.attempt.record, sign: -1)
            tally.add(run.attempt.latest, sign: 1)
            rate += run.meter.bytesPerSecond
        }
        return Reply(tally: tally, bytesPerSecond: rate)
    }

    private func waitForNews(of number: Int64?) async throws {
        let news: Promise<Void> = waiters[number, default: Observers()].add()
        let timer: Task<Void, any Error> = Task {
            try await Task.sleep(for: Self.longestWait)
            news.settle(.success(()))
        }
        defer { timer.cancel() }
        try await news.value()
        try checkOpen()
    }
}
