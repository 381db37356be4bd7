import Ferry
import FerryPlatform

/// Decides which loads run, based on what callers have requested. It does no I/O and reads no clock.
///
/// A job covers all requests for one URL, and a run is one attempt at it. A run keeps its slot until it reports its
/// end, even when cancelled, so the slots count the work that is actually in progress.
struct LoadBoard<Resource: FerryResource, Asker: Hashable & Sendable>: Sendable {
    enum Action: Equatable {
        case start(Run)
        case cancel(Run)
    }

    private struct Job {
        var askers: [Resource: Set<Asker>] = [:]
        var visibleAskers: Set<Asker> = []
        /// Nil while the job is queued.
        var run: Run?
        var retries: RetrySchedule?
    }

    private let maximumSlots: Int
    private var jobs: [URL: Job] = [:]
    private var visibleQueue = LRUDictionary<URL, Void>()
    private var prefetchQueue = LRUDictionary<URL, Void>()
    private var slots: Set<Run> = []
    private var downloading: Set<Run> = []
    /// The runs that have a slot but no job any more.
    private var ending: Set<Run> = []
    private var runCount: Int = 0
    private var actions: [Action] = []

    init(maximumSlots: Int) { self.maximumSlots = max(1, maximumSlots) }

    var runningCount: Int { slots.count }

    /// What to do about the events since the last call.
    mutating func takeActions() -> [Action] {
        startRuns()
        makeRoomForVisibleJobs()
        defer { actions = [] }
        return actions
    }

    // MARK: Askers

    mutating func join(_ asker: Asker, wanting resource: Resource, priority: FerryResourcePriority) {
        jobs[resource.url, default: Job()].askers[resource, default: []].insert(asker)
        setPriority(priority, of: asker, wanting: resource)
    }

    mutating func setPriority(_ priority: FerryResourcePriority, of asker: Asker, wanting resource: Resource) {
        let url: URL = resource.url
        guard jobs[url]?.askers[resource]?.contains(asker) == true else { return }
        if priority == .visible {
            jobs[url]?.visibleAskers.insert(asker)
        } else {
            jobs[url]?.visibleAskers.remove(asker)
        }
        updateQueues(for: url)
    }

    mutating func leave(_ asker: Asker, wanting resource: Resource) {
        let url: URL = resource.url
        guard jobs[url]?.askers[resource]?.remove(asker) != nil else { return }
        jobs[url]?.visibleAskers.remove(asker)
        if jobs[url]?.askers[resource]?.isEmpty == true { jobs[url]?.askers[resource] = nil }
        if jobs[url]?.askers.isEmpty == true, let run = removeJob(for: url)?.run { actions.append(.cancel(run)) }
        updateQueues(for: url)
    }

    // MARK: Runs

    /// The next resource to decode from a run's downloaded bytes, or nil when the run is done.
    mutating func nextResource(for run: Run) -> Resource? {
        downloading.remove(run)
        return isCurrent(run) ? jobs[run.url]?.askers.keys.first : nil
    }

    /// Marks a resource as finished, and returns the callers to notify of its value or error.
    mutating func settle(_ resource: Resource, by run: Run) -> Set<Asker> {
        guard isCurrent(run), let askers = jobs[run.url]?.askers.removeValue(forKey: resource) else { return [] }
        jobs[run.url]?.visibleAskers.subtract(askers)
        if jobs[run.url]?.askers.isEmpty == true { removeJob(for: run.url) }
        return askers
    }

    /// Abandons a run's job, and returns the callers to notify.
    mutating func fail(_ run: Run) -> [Asker] {
        isCurrent(run) ? removeJob(for: run.url)?.askers.values.flatMap(\.self) ?? [] : []
    }

    /// Returns the retry for a failed download, if any. The run then waits without a slot, and its job is queued again
    /// when it ends.
    mutating func retry(
        _ run: Run, after attempt: RetrySchedule.Attempt, by fresh: RetrySchedule, chance: Double
    ) -> FerryRetry? {
        guard isCurrent(run) else { return nil }
        var schedule: RetrySchedule = jobs[run.url]?.retries ?? fresh
        guard let retry = schedule.retry(after: attempt, chance: chance) else { return nil }
        jobs[run.url]?.retries = schedule
        releaseSlot(of: run)
        return retry
    }

    mutating func end(_ run: Run) {
        releaseSlot(of: run)
        if isCurrent(run) { requeue(run) }
    }

    /// Starts these URLs' runs afresh, since the bytes that they have may be out of date.
    mutating func restartRuns(where isStale: (URL) -> Bool) {
        let stale: [Run] = slots.subtracting(ending).filter { isStale($0.url) }.sorted { $0.number < $1.number }
        for run in stale { putBack(run) }
    }

    /// Whether the run is still the current attempt for its URL.
    func isCurrent(_ run: Run) -> Bool { jobs[run.url]?.run == run }

    // MARK: Scheduling

    private func isVisible(_ url: URL) -> Bool { jobs[url]?.visibleAskers.isEmpty == false }

    private mutating func startRuns() {
        // Runs that are stopping count too, so fast scrolling never has more runs than there are URLs wanted.
        while slots.count < min(maximumSlots, jobs.count),
            let (url, _) = visibleQueue.removeOldest() ?? prefetchQueue.removeOldest()
        {
            runCount += 1
            let run = Run(number: runCount, url: url)
            jobs[url]?.run = run
            slots.insert(run)
            downloading.insert(run)
            actions.append(.start(run))
        }
    }

    /// Cancels and requeues the most recently started prefetches, because they lose the least work.
    private mutating func makeRoomForVisibleJobs() {
        while visibleQueue.count > ending.count,
            let run = downloading.filter({ !isVisible($0.url) }).max(by: { $0.number < $1.number })
        {
            putBack(run)
        }
    }

    private mutating func putBack(_ run: Run) {
        markEnding(run)
        requeue(run)
        actions.append(.cancel(run))
    }

    private mutating func requeue(_ run: Run) {
        jobs[run.url]?.run = nil
        updateQueues(for: run.url)
    }

    /// A job that stays in its queue keeps its place there.
    private mutating func updateQueues(for url: URL) {
        let isQueued: Bool = jobs[url].map { $0.run == nil } ?? false
        let isVisible: Bool = isVisible(url)
        visibleQueue.include(url, if: isQueued && isVisible)
        prefetchQueue.include(url, if: isQueued && !isVisible)
    }

    @discardableResult
    private mutating func removeJob(for url: URL) -> Job? {
        let job: Job? = jobs.removeValue(forKey: url)
        if let run = job?.run, slots.contains(run) { markEnding(run) }
        return job
    }

    private mutating func markEnding(_ run: Run) {
        downloading.remove(run)
        ending.insert(run)
    }

    private mutating func releaseSlot(of run: Run) {
        slots.remove(run)
        downloading.remove(run)
        ending.remove(run)
    }
}

/// One attempt to download a URL and decode all that is wanted from it.
struct Run: Hashable, Sendable {
    let number: Int
    let url: URL

    func hash(into hasher: inout Hasher) { hasher.combine(number) }
}

extension LRUDictionary where Value == Void {
    fileprivate mutating func include(_ key: Key, if isIncluded: Bool) {
        if !isIncluded {
            _ = remove(key)
        } else if !contains(key) {
            add((), for: key)
        }
    }
}
