internal import CFerryLinux
import Dispatch
import FerryCore
import FerryCrypto
import Glibc
import Synchronization

/// The one thread that waits on every socket and timer of the process.
///
/// Whoever holds the lock may touch what `LoopActor` isolates. The loop's thread holds it except while it sleeps, so
/// a caller who finds it free can start a request on its own thread and spare the loop a wake-up.
///
/// Unchecked: `descriptors` is written once, before `isRunning` is set.
package final class EventLoop: SerialExecutor, @unchecked Sendable {
    package static let shared = EventLoop()

    enum Job: Sendable {
        case closure(@LoopActor @Sendable () -> Void)
        case isolated(UnownedJob)
        case task(UnownedJob)
    }

    private struct Inbox {
        var jobs: [Job] = []
        var needsWaking: Bool = false
    }

    /// Stops constantly busy sockets from delaying timers indefinitely.
    private static let maximumIncompletePolls: Int = 16

    private let inbox = Mutex<Inbox>(Inbox())
    private let lock: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    private let lockOwner = Atomic<pthread_t>(0)
    /// Whether the loop's thread has work, which a caller who has borrowed the lock must not hold up.
    private let isLockWanted = Atomic<Bool>(false)
    /// See ``BatchPolicy/isLoaded(at:)``.
    private let isLoaded = Atomic<Bool>(false)
    private let isRunning = Atomic<Bool>(false)
    private let starting = Mutex<Void>(())
    private(set) var descriptors: (poll: Int32, wake: Int32) = (-1, -1)

    @LoopActor let watchers = WatcherTable()
    @LoopActor let timers = TimerHeap()
    @LoopActor private var deferred: [any IterationEndAction] = []
    @LoopActor private var spareDeferred: [any IterationEndAction] = []
    @LoopActor private var spareJobs: [Job] = []
    @LoopActor private var costlySteps = CostlySteps<UnsafeContinuation<Void, Never>>()
    @LoopActor private var sleepsUntil: Uptime = .never

    /// Whether a caller's thread holds the lock in place of the loop's.
    @LoopActor package private(set) var isLockBorrowed: Bool = false

    private init() { pthread_mutex_init(lock, nil) }

    /// Starts the thread if it is not running. Call it before the first use, to learn of a failure.
    package func start() throws(FerryError) {
        guard !isRunning.load(ordering: .acquiring) else { return }
        try starting.withLock { (_) throws(FerryError) in
            guard !isRunning.load(ordering: .acquiring) else { return }
            if descriptors.poll < 0 { descriptors.poll = epoll_create1(Int32(EPOLL_CLOEXEC)) }
            if descriptors.poll >= 0, descriptors.wake < 0 {
                descriptors.wake = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
            }
            // Edge-triggered, so the counter never needs reading. Its token belongs to no watcher.
            var event: epoll_event = epoll_event(events: EPOLLIN.rawValue | EPOLLET.rawValue, data: .init(u64: .max))
            guard descriptors.wake >= 0,
                epoll_ctl(descriptors.poll, EPOLL_CTL_ADD, descriptors.wake, &event) == 0 || errno == EEXIST
            else { throw FerryError(.systemLimitReached, "Cannot start the event loop", errno: errno) }
            keepOpenSSLPastExit()
            try startThread { LoopActor.assume { self.run() } }
            isRunning.store(true, ordering: .releasing)
        }
    }

    // MARK: Getting onto the loop

    /// Runs `body` on a later iteration, after all that was enqueued before it.
    package func enqueue(_ body: @escaping @LoopActor @Sendable () -> Void) { enqueue(.closure(body)) }

    /// Runs `body` immediately on this thread if the loop is asleep and not under load, and otherwise enqueues it. It
    /// may run before work that was enqueued earlier.
    ///
    /// Call it only from async code, which is never inside one of the loop's callbacks.
    package func runOrEnqueue(_ body: @escaping @LoopActor @Sendable () -> Void) {
        if holdsLock { return LoopActor.assume(body) }
        guard isRunning.load(ordering: .acquiring), !isLoaded.load(ordering: .relaxed), pthread_mutex_trylock(lock) == 0
        else { return enqueue(body) }
        lockOwner.store(pthread_self(), ordering: .relaxed)
        let hasEarlierTimer: Bool = LoopActor.assume {
            isLockBorrowed = true
            body()
            endIteration()
            isLockBorrowed = false
            for task in WakeUpBatch.shared.take() { task.continuation.resume() }
            return timers.nextDeadline < sleepsUntil
        }
        releaseLock()
        if hasEarlierTimer { enqueue {} }
    }

    /// Runs `action` when this iteration's events have all been handled, so that writes and wake-ups go in batches.
    @LoopActor package func atIterationEnd(_ action: any IterationEndAction) { deferred.append(action) }

    /// Waits for its place among the ``CostlySteps``.
    @LoopActor package func waitForCostlyStep(startsConnection: Bool = false) async {
        await withUnsafeContinuation { costlySteps.add($0, startsConnection: startsConnection, at: .now) }
        costlySteps.noteArrival()
    }

    /// Calls `poll` until it returns true, `deadline` passes or the loop has other work. Returns whether it was true.
    @LoopActor func spin(until deadline: Uptime, _ poll: () -> Bool) -> Bool {
        repeat {
            endIteration()
            if poll() { return true }
        } while !isLockWanted.load(ordering: .relaxed) && Uptime.now < deadline
        return false
    }

    package func enqueue(_ job: consuming ExecutorJob) { enqueue(.isolated(UnownedJob(job))) }

    package func isIsolatingCurrentContext() -> Bool? { holdsLock }

    package func checkIsolated() { precondition(holdsLock, "Not on the event loop") }

    func enqueue(_ job: Job) {
        let needsWaking: Bool = inbox.withLock { inbox in
            inbox.jobs.append(job)
            defer { inbox.needsWaking = false }
            return inbox.needsWaking
        }
        guard needsWaking else { return keepTryingToStart() }
        isLockWanted.store(true, ordering: .relaxed)
        eventfd_write(descriptors.wake, 1)
    }

    /// An executor cannot reject a job, so jobs wait until file descriptors are available to start the loop.
    private func keepTryingToStart() {
        do { try start() } catch {
            DispatchQueue.global().asyncAfter(deadline: .now() + 0.1) { self.keepTryingToStart() }
        }
    }

    // MARK: The thread

    /// Whether the calling thread is on the loop.
    package var holdsLock: Bool { lockOwner.load(ordering: .relaxed) == pthread_self() }

    private func acquireLock() {
        isLockWanted.store(true, ordering: .relaxed)
        pthread_mutex_lock(lock)
        lockOwner.store(pthread_self(), ordering: .relaxed)
    }

    private func releaseLock() {
        lockOwner.store(0, ordering: .relaxed)
        pthread_mutex_unlock(lock)
    }

    @LoopActor private func run() {
        let capacity: Int = 256
        let events: UnsafeMutablePointer<epoll_event> = .allocate(capacity: capacity)
        var incompletePolls: Int = 0
        var batches = BatchPolicy()
        acquireLock()
        while true {
            for step in costlySteps.release(at: .now) { step.resume() }
            // Jobs enqueue more jobs. A few rounds let a task reach its next real wait without starving the sockets.
            for _ in 0..<8 where !runJobs() { break }
            endIteration()

            let maySleep: Bool = inbox.withLock { inbox in
                inbox.needsWaking = inbox.jobs.isEmpty
                return inbox.needsWaking
            }
            sleepsUntil = min(timers.nextDeadline, costlySteps.deadline)
            let polled: Uptime = .now
            let timeout: Int32 = maySleep ? Self.milliseconds(from: polled, to: sleepsUntil) : 0
            let served: [WakeUpBatch.Resumption] = WakeUpBatch.shared.take()

            let isBatch: Bool = served.count > WakeUpBatch.directLimit
            if isBatch { batches.noteBatch(at: polled) }
            isLoaded.store(batches.isLoaded(at: polled), ordering: .relaxed)
            isLockWanted.store(!maySleep, ordering: .relaxed)
            releaseLock()
            WakeUpBatch.resume(served)
            if isBatch, batches.shouldYield(at: polled) {
                sched_yield()
                batches.noteYield(from: polled, to: .now)
            }
            let count: Int32 = epoll_wait(descriptors.poll, events, Int32(capacity), timeout)
            acquireLock()
            if maySleep { inbox.withLock { $0.needsWaking = false } }

            for index in 0..<Int(max(count, 0)) { watchers.dispatch(events[index].events, to: events[index].data.u64) }
            // A request must not time out while its response is waiting in the socket. So a timer fires only after a
            // poll that started after its deadline, was not interrupted and returned every pending event.
            incompletePolls = (0..<capacity).contains(Int(count)) ? 0 : incompletePolls + 1
            if incompletePolls % Self.maximumIncompletePolls == 0 { timers.fire(dueBefore: polled) }
            endIteration()
        }
    }

    /// Returns false if there were none.
    @LoopActor private func runJobs() -> Bool {
        var jobs: [Job] = []
        swap(&jobs, &spareJobs)
        inbox.withLock { swap(&jobs, &$0.jobs) }
        for job in jobs {
            switch job {
            case .closure(let body): body()
            case .isolated(let job): job.runSynchronously(on: asUnownedSerialExecutor())
            case .task(let job): job.runSynchronously(on: LoopTaskExecutor.shared.asUnownedTaskExecutor())
            }
        }
        defer {
            jobs.removeAll(keepingCapacity: true)
            spareJobs = jobs
        }
        return !jobs.isEmpty
    }

    @LoopActor private func endIteration() {
        while !deferred.isEmpty {
            var actions: [any IterationEndAction] = []
            swap(&actions, &spareDeferred)
            swap(&actions, &deferred)
            for action in actions { action.iterationDidEnd() }
            actions.removeAll(keepingCapacity: true)
            spareDeferred = actions
        }
    }

    private static func milliseconds(from now: Uptime, to deadline: Uptime) -> Int32 {
        guard deadline != .never else { return -1 }
        return Int32(clamping: max(0, deadline.nanoseconds - now.nanoseconds + 999_999) / 1_000_000)
    }
}

/// Work that waits for the end of the loop's iteration.
@LoopActor
package protocol IterationEndAction: AnyObject {
    func iterationDidEnd()
}
