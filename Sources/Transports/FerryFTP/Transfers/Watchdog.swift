import FerryCore

/// Times a wait, and leaves out the time in which the process was stopped.
///
/// After SIGSTOP and SIGCONT, a plain timer would fire before the reply that waits in the socket had been read. This
/// one sleeps in several steps and counts only the planned length of each.
struct Watchdog: Sendable {
    let limit: Duration
    /// When the present wait began, or nil if there is nothing more to time.
    let waitStart: @Sendable () -> Uptime?
    let expire: @Sendable () -> Void

    func start() { if let start = waitStart() { sleep(waitStart: start, waited: .zero) } }

    private func sleep(waitStart start: Uptime, waited: Duration) {
        // One short step follows the limit, so that a process that has just been continued can read its sockets.
        let isLast: Bool = waited >= limit
        let planned: Duration = isLast ? min(limit / 10, .milliseconds(100)) : min(limit / 4, limit - waited)
        let step: Duration = max(planned, .milliseconds(1))
        Uptime.now.after(step).schedule {
            guard let latest = waitStart() else { return }
            guard latest == start else { return sleep(waitStart: latest, waited: min(.now - latest, step)) }
            if isLast { expire() } else { sleep(waitStart: start, waited: waited + step) }
        }
    }
}
