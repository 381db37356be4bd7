import Synchronization

/// A load's byte counts, and who waits for them to change.
struct ProgressLedger {
    var counts: FerryProgress = FerryProgress()
    /// Until the final response is known, what is received belongs to a redirect or challenge, and is not shown.
    var isResponseFinal: Bool = false
    /// A download's own count, which spans its responses and takes the place of theirs.
    var saved: (count: Int64, length: Int64?)?
    /// How much of an upload the server had before the present request, and the length of the whole.
    var uploaded: (count: Int64, length: Int64)?
    var observers: Observers = Observers()

    var shown: FerryProgress {
        var progress: FerryProgress = counts
        if !isResponseFinal { (progress.bytesReceived, progress.bytesExpectedToReceive) = (0, nil) }
        if let saved { (progress.bytesReceived, progress.bytesExpectedToReceive) = saved }
        if let uploaded {
            progress.bytesSent = uploaded.count + min(counts.bytesSent, uploaded.length - uploaded.count)
            progress.bytesExpectedToSend = uploaded.length
        }
        return progress
    }
}

extension LoadControl {
    package var progress: FerryProgress { state.withLock { $0.progress.shown } }

    /// The progress once it differs from `last`; nil when it never will, or the task is cancelled.
    package func progress(after last: FerryProgress?) async -> FerryProgress? {
        while true {
            let (progress, change): (FerryProgress, Promise<Void>?) = state.withLock { state in
                let mustWait: Bool = state.progress.shown == last && !state.phase.isFinished
                return (state.progress.shown, mustWait ? state.progress.observers.add() : nil)
            }
            if progress != last { return progress }
            guard (try? await change?.value()) != nil else { return nil }
        }
    }

    package func noteSent(_ count: Int64, of length: Int64?) {
        updateProgress { ($0.counts.bytesSent, $0.counts.bytesExpectedToSend) = (count, length) }
    }

    /// Starts the count for a new response, which a server has therefore given.
    package func noteResponse(received count: Int64, of length: Int64?) {
        state.withLock { state in
            state.hasReachedServer = true
            (state.progress.counts.bytesReceived, state.progress.counts.bytesExpectedToReceive) = (count, length)
        }
    }

    package func noteReceived(_ count: Int) { updateProgress { $0.counts.bytesReceived += Int64(count) } }

    /// Shows how much of a file is on the disk; nil goes back to the count of the response.
    package func noteSaved(_ saved: (count: Int64, length: Int64?)?) { updateProgress { $0.saved = saved } }

    /// Makes the bytes sent count on from the `count` that the server already has of an upload.
    package func noteUploaded(_ count: Int64, of length: Int64) {
        updateProgress { ledger in
            ledger.uploaded = (count, length)
            ledger.counts.bytesSent = 0
        }
    }

    package func noteResponseIsFinal() { updateProgress { $0.isResponseFinal = true } }

    @inline(__always)
    private func updateProgress(_ change: (inout ProgressLedger) -> Void) {
        let observers: Observers = state.withLock { state in
            change(&state.progress)
            return state.progress.observers.take()
        }
        observers.notify()
    }
}
