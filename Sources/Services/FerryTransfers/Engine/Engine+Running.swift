import Ferry
import FoundationEssentials

extension Engine {
    private static let maximumSessions: Int = 16
    private static let tick: Duration = .milliseconds(250)
    /// The delay before retrying a journal write that failed, for example on a full disk.
    private static let writePause: Duration = .seconds(2)

    /// Starts every transfer that is ready, and schedules the next call.
    func advance() {
        guard !isHalted else { return }
        let now = Date()
        prune(now: now)
        watchConditions()
        var wake: Date?
        while wake == nil, let number = schedule.next(at: now) {
            if !start(number) { wake = now + Self.writePause.storedSeconds }
        }
        if journal.logHoldsSecret { wake = now + Self.writePause.storedSeconds }
        setAlarm(for: [wake, schedule.nextStart].compactMap { $0 }.min())
    }

    /// Returns false if the journal cannot be used just now.
    private func start(_ number: Int64) -> Bool {
        var found: Record?
        do {
            let old: Record = try journal.record(number: number)
            found = old
            guard let job = try journal.job(of: number) else { throw journal.damage }
            let upload: UploadJob? = old.kind == .upload ? try makeUpload(for: old, job: job) : nil
            var next: Record = old
            if upload?.beginsSafely == true { next.isRepeatable = true }
            let verdict = Verdict(next, becoming: .running, now: Date())
            // Once this is on the disk, not even a power cut makes it send a POST again.
            try apply(verdict, to: old, isSynced: !old.isRepeatable)
            surroundings.forget(number)
            var entry: DownloadList.Entry? = lists.entry(for: old, job: job)
            entry?.start()
            entry?.onWait = { Task { await self.noteWaitForName(number) } }
            let attempt = Attempt(verdict.record, job: job, upload: upload, listEntry: entry, journalPath: journal.path)
            let session: Result<FerrySession, any Error> = Result { try self.session(for: job.connection) }
            let task: Task<Void, Never> = Task {
                let (outcome, outage): (Outcome, Outage?) = await attempt.run(in: session, monitor: monitor)
                // Finish in a new task, so that cancelling this one does not interrupt the cleanup.
                await Task { await finish(attempt, as: outcome, outage: outage) }.value
            }
            runs[number] = Run(attempt: attempt, task: task)
            if ticker == nil { ticker = Task { await measureRates() } }
            return true
        } catch {
            if let found, let error = error as? FerryError {
                let verdict = Verdict(on: .failure(error), of: found, policy: .never, now: Date(), chance: 0)
                if error.code != .diskFull, (try? apply(verdict, to: found, isSynced: false)) != nil { return true }
            }
            schedule.enter(
                number, priority: found?.priority ?? 0, needs: found?.needs ?? [],
                start: Date() + Self.writePause.storedSeconds)
            return false
        }
    }

    /// Frees the slot of a download that is complete and is only waiting for its file name.
    private func noteWaitForName(_ number: Int64) {
        schedule.noteIdle(number)
        advance()
    }

    private func finish(_ attempt: Attempt, as outcome: Outcome, outage: Outage?) async {
        let number: Int64 = attempt.record.number
        attempt.listEntry?.pass()
        let upload: FerryUploadResumeData? = attempt.upload == nil ? nil : try? journal.upload(of: number)
        var stored: Record?
        while stored == nil {
            stored = try? store(outcome, of: attempt)
            // The journal still lists the transfer as running, so it is recovered at the next open.
            if stored == nil, isHalted { break }
            if stored == nil { try? await Task.sleep(for: Self.writePause) }
        }
        runs[number] = nil
        if runs.isEmpty { ticker.take()?.cancel() }
        if let outage, stored?.state == .waitingForNetwork { waitOut(outage, for: number) }
        if stored?.state == .cancelled {
            if let upload { discard(upload, of: attempt.record, job: attempt.job) }
            await Attempt.discardBytes(of: attempt.record, url: attempt.job.url)
        }
        advance()
    }

    private func store(_ outcome: Outcome, of attempt: Attempt) throws -> Record {
        let old: Record = try journal.record(number: attempt.record.number)
        var (latest, now): (Record, Date) = (old, Date())
        latest.bytes = attempt.latest.bytes
        latest.total = attempt.latest.total
        latest.claimedName = attempt.listEntry?.claimedName
        latest.uploadURL = attempt.uploadURL
        var verdict = Verdict(
            on: outcome, of: latest, policy: attempt.job.retryPolicy, now: now, chance: .random(in: 0...1))
        let requestedState: FerryTransfer.State? = runs[old.number]?.requestedState
        // A success that came before the pause or cancel took effect is kept. The waiting call then stops a repeating
        // transfer.
        if let requestedState, verdict.completion?.state != .succeeded {
            latest.start = nil
            verdict = Verdict(latest, becoming: requestedState, now: now)
        }
        try apply(verdict, to: old, isSynced: requestedState != nil || !old.isRepeatable)
        return verdict.record
    }

    func session(for connection: StoredConnection) throws -> FerrySession {
        if let session = sessions[connection] { return session }
        var settings = FerrySession.Configuration()
        try connection.apply(to: &settings)
        settings.cache = nil
        settings.pathMonitor = configuration.pathMonitor
        if let transport = configuration.transport {
            settings.transport = transport
            settings.pathMonitor = nil
        }
        if sessions.count >= Self.maximumSessions { sessions = [:] }
        let session = FerrySession(configuration: settings)
        sessions[connection] = session
        return session
    }

    private func measureRates() async {
        let start: Uptime = .now
        while (try? await Task.sleep(for: Self.tick)) != nil {
            for (number, run) in runs { runs[number]?.meter.note(run.attempt.latest.bytes, at: .now - start) }
        }
    }

    private func setAlarm(for date: Date?) {
        guard date != alarm?.date else { return }
        alarm.take()?.task.cancel()
        guard let date else { return }
        let task: Task<Void, Never> = Task {
            // Sleep for at most a minute, because the wall clock may be changed meanwhile.
            try? await Task.sleep(for: .seconds(min(max(date.timeIntervalSinceNow, 0.001), 60)))
            guard !Task.isCancelled else { return }
            alarm = nil
            journal.eraseSecrets()
            advance()
        }
        alarm = (date, task)
    }
}
