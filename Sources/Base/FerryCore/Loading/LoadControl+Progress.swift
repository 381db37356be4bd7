import Synchronization

/// A load's byte counts, and the tasks that observe them.
struct ProgressLedger {
    var counts = FerryProgress()
    /// Received bytes are hidden until the response is final, since they may belong to a redirect or challenge.
    var isResponseFinal: Bool = false
    /// A download's count across all its responses. It overrides the count of the current response.
    var saved: (count: Int64, length: Int64?)?
    /// How much of an upload the server had before the present request, and the length of the whole.
    var uploaded: (count: Int64, length: Int64)?
    var observers = Observers()

    var shown: FerryProgress {
        var progress: FerryProgress = counts
        if !isResponseFinal {
            progress.bytesReceived = 0
            progress.bytesExpectedToReceive = nil
        }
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

    /// Waits until the progress differs from `last`. Returns nil if the load has ended or the task is cancelled.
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
        updateProgress {
            $0.counts.bytesSent = count
            $0.counts.bytesExpectedToSend = length
        }
    }

    /// Resets the received count for a new response, and records that a server was reached.
    package func noteResponse(received count: Int64, of length: Int64?) {
        state.withLock { state in
            state.hasReachedServer = true
            state.progress.counts.bytesReceived = count
            state.progress.counts.bytesExpectedToReceive = length
        }
    }

    package func noteReceived(_ count: Int) { updateProgress { $0.counts.bytesReceived += Int64(count) } }

    /// Shows how much of a file is on the disk; nil goes back to the count of the response.
    package func noteSaved(_ saved: (count: Int64, length: Int64?)?) { updateProgress { $0.saved = saved } }

    /// Offsets the sent count by the `count` bytes of an upload that the server already has.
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
