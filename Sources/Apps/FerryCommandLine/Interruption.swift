import Ferry
import Glibc
import Synchronization

/// Turns SIGINT, SIGTERM and SIGHUP into the cancellation of the command's task, so that it can tidy up.
enum Interruption {
    private static let received = Atomic<Int32>(0)
    /// Unsafe only in name: a semaphore is made for use from many threads, and from signal handlers.
    nonisolated(unsafe) private static let wakeUp: UnsafeMutablePointer<sem_t> = .allocate(capacity: 1)

    /// Runs `work`. The process ends by the signal if that comes again, or if `work` still runs `grace` after it.
    static func run(grace: Duration, _ work: @escaping @Sendable () async throws -> Void) async throws {
        sem_init(wakeUp, 0, 0)
        received.store(0, ordering: .relaxed)
        for number in [SIGINT, SIGTERM, SIGHUP] { catchOnce(number) }
        let task: Task<Void, any Error> = Task { @concurrent in try await work() }
        try startThread {
            _ = retryingInterrupts { sem_wait(wakeUp) }
            task.cancel()
            poll(nil, 0, Int32(grace / .milliseconds(1)))
            endProcessIfSignalled()
        }
        try await task.value
    }

    /// Dies by the signal itself, which tells a calling shell to stop its script too.
    static func endProcessIfSignalled() {
        let number: Int32 = received.load(ordering: .relaxed)
        guard number != 0 else { return }
        // On this very thread, since `_exit` could overtake a signal that another has to take.
        var signals: sigset_t = sigset_t()
        sigaddset(&signals, number)
        pthread_sigmask(SIG_UNBLOCK, &signals, nil)
        raise(number)
        _exit(128 + number)
    }

    private static func catchOnce(_ number: Int32) {
        var action: sigaction = sigaction()
        sigaction(number, nil, &action)
        // One that is ignored, as under nohup, stays so.
        guard action.__sigaction_handler.sa_handler == nil else { return }
        action.sa_flags = Int32(truncatingIfNeeded: SA_RESETHAND) | SA_RESTART
        action.__sigaction_handler.sa_handler = { number in
            Interruption.received.store(number, ordering: .relaxed)
            sem_post(Interruption.wakeUp)
        }
        sigaction(number, &action, nil)
    }
}
