import Ferry
import FoundationEssentials

/// How an attempt ended.
enum Outcome: Sendable {
    case success(status: Int, savedPath: String?, isUnchanged: Bool, reply: Data)
    case failure(FerryError)
    /// It failed because no permitted network was available.
    case offline(FerryError)
    /// The queue stopped it, or the process died.
    case interrupted
}

/// What becomes of a transfer after an attempt. It does no I/O and reads no clock.
struct Verdict {
    /// A wait for the network also times out, because a host may come back without any route changing.
    static let longestNetworkWait: TimeInterval = 300
    private static let busyWait: TimeInterval = 2

    private(set) var record: Record
    /// The completion to deliver to the app, if any.
    private(set) var completion: Record?
    private(set) var reply = Data()

    /// - Parameter chance: A random number from 0 to 1.
    init(on outcome: Outcome, of record: Record, policy: FerryRetryPolicy, now: Date, chance: Double) {
        self.record = record
        self.record.state = .queued
        self.record.start = nil
        self.record.remains = nil
        switch outcome {
        case .success(let status, let savedPath, let isUnchanged, let reply):
            self.record.status = status
            self.record.savedPath = savedPath
            self.record.failure = nil
            self.record.total = record.bytes
            self.record.failureCount = 0
            self.reply = reply
            end(as: .succeeded, at: now)
            if isUnchanged, record.repeatSeconds != nil { completion = nil }
            // Keep the first run's name. A server that could choose one on every run could replace any file in the
            // folder.
            if let savedPath, record.repeatSeconds != nil {
                self.record.kind = .download
                self.record.path = savedPath
            }
        case .interrupted where record.isRepeatable: break
        case .interrupted:
            var error = FerryError(
                .transferInterrupted, "The queue stopped during the request, which the server may have acted on")
            error.url = record.url
            error.mayHaveReachedServer = true
            self.record.failure = StoredError(error)
            end(as: .failed, at: now)
        case .offline(let error) where record.isRepeatable || !error.mayHaveReachedServer:
            self.record.failure = StoredError(error)
            self.record.state = .waitingForNetwork
            self.record.start = now + Self.longestNetworkWait
        case .failure(let error), .offline(let error): judge(error, policy: policy, now: now, chance: chance)
        }
    }

    /// A change that the app asked for.
    init(_ record: Record, becoming state: FerryTransfer.State, now: Date) {
        self.record = record
        self.record.state = state
        self.record.end = state.isFinished ? now : nil
        if state == .running, record.firstStart == nil { self.record.firstStart = now }
        if state.isFinished { completion = self.record }
    }

    private mutating func judge(_ error: FerryError, policy: FerryRetryPolicy, now: Date, chance: Double) {
        record.failure = StoredError(error)
        record.status = error.response?.status.code
        // The bytes of an error page do not count towards the file.
        if error.code == .unacceptableStatus, record.kind != .upload {
            record.bytes = error.resumeData?.bytesReceived ?? 0
            record.total = error.resumeData?.bytesExpected
        }
        if error.code == .destinationBusy {
            record.start = now + Self.busyWait
            return
        }
        // A POST that was redirected to a GET has been acted on, and a credential would only send it again.
        let wasAccepted: Bool = !record.isRepeatable && error.response?.request.method == .get
        if record.status == 401, !wasAccepted {
            record.state = .waitingForCredential
            return
        }
        if let kept = error.resumeData?.bytesReceived ?? error.uploadResumeData?.bytesSent, kept > record.mostBytes {
            record.mostBytes = kept
            // Progress resets the failure count, except after a total timeout, so that the limits bound the whole
            // transfer.
            if error.code != .totalTimedOut { record.failureCount = 0 }
        }
        let delay: Duration? = delay(after: error, policy: policy, now: now, chance: chance)
        record.failureCount = min(record.failureCount, .max - 1) + 1
        if let delay {
            record.start = now + delay.storedSeconds
            return
        }
        if record.kind == .upload { reply = error.response?.body ?? Data() }
        record.remains = error.resumeData
        end(as: .failed, at: now)
    }

    /// Applies the session's retry rules, starting from the failure count stored in the journal.
    private func delay(after error: FerryError, policy: FerryRetryPolicy, now: Date, chance: Double) -> Duration? {
        guard record.failureCount < policy.limit else { return nil }
        var policy: FerryRetryPolicy = error.isOfResumableUpload ? policy.resumingUploads : policy
        policy.errorCodes.formUnion([.truncatedBody, .systemLimitReached])
        policy.initialDelay = Duration(
            storedSeconds: policy.initialDelay.storedSeconds * Double(1 << min(record.failureCount, 30)))
        var schedule = RetrySchedule(
            policy: policy, request: FerryRequest(url: record.url, method: record.isRepeatable ? .get : .post))
        var attempt = RetrySchedule.Attempt(
            outcome: error.retryOutcome, hasReachedServer: error.mayHaveReachedServer, timeLeft: nil, now: now)
        attempt.elapsed = Duration(storedSeconds: now.timeIntervalSince(record.firstStart ?? now))
        return schedule.retry(after: attempt, chance: chance)?.delay
    }

    private mutating func end(as state: FerryTransfer.State, at now: Date) {
        record.state = state
        record.end = now
        completion = record
        guard let interval = record.repeatSeconds else { return }
        record.state = .queued
        record.end = nil
        record.start = now + interval
        record.failureCount = 0
        record.mostBytes = 0
        record.firstStart = nil
    }
}
