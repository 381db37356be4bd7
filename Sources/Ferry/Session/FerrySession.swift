import FerryCore
import FerrySockets

/// Loads URLs, sharing connections and settings among its requests.
///
/// ```swift
/// let session = FerrySession()
/// let note = try await session.data(from: url).decode(Note.self)
/// ```
///
/// Every load ends exactly once: with a response, a ``FerryError``, or `CancellationError` if it was cancelled. A
/// session needs no shutdown. Dropping it lets its loads finish, and then closes its connections.
public final class FerrySession: Sendable {
    /// A session for any code in the process. It keeps no cookies and no cache, so that nothing passes between unrelated
    /// callers, and it cannot be invalidated.
    public static let shared: FerrySession = .unending {
        $0.cookieJar = nil
        $0.cache = nil
    }

    /// The version of Ferry.
    public static let version: String = "1.0.0"

    /// Runs tasks on the thread that serves the sockets, which saves each request two hops between threads.
    ///
    /// ```swift
    /// await withTaskExecutorPreference(FerrySession.executor) { await crawl(urls) }
    /// ```
    ///
    /// While such a task computes or blocks, all of the process's networking waits.
    public static var executor: any TaskExecutor { LoopTaskExecutor.shared }

    /// The settings that it was made with.
    public let configuration: Configuration

    let pipeline: Result<Pipeline, FerryError>
    let registry = LoadRegistry()
    private let isShared: Bool

    /// Makes a session. If a setting is invalid, or its transport cannot honour one, every request throws that error.
    public convenience init(configuration: Configuration = Configuration()) {
        self.init(configuration: configuration, isShared: false)
    }

    /// Makes a session that ignores invalidation, as one that unrelated code relies on must.
    package static func unending(_ configure: (inout Configuration) -> Void) -> FerrySession {
        var configuration = Configuration()
        configure(&configuration)
        return FerrySession(configuration: configuration, isShared: true)
    }

    private init(configuration: Configuration, isShared: Bool) {
        self.configuration = configuration
        self.isShared = isShared
        pipeline = Result { () throws(FerryError) in try Pipeline(configuration: configuration) }
    }

    /// The loads that have not ended, the oldest first, whether they were made as tasks or by a call such as `data`.
    public var tasks: [FerryTask<Void>] {
        registry.list().map { entry, outcome in FerryTask(entry: entry, ownsLoad: false, outcome: outcome.wait) }
    }

    /// How many loads are running. Those that are suspended or not yet started do not count.
    public var activeRequestCount: Int { registry.activeCount }

    /// ``activeRequestCount`` now and after each change, for an activity indicator. A slow reader gets the latest.
    public var activeRequestCounts: some AsyncSequence<Int, Never> & Sendable {
        Changes { [registry] in await registry.activeCount(after: $0) }
    }

    /// Cancels every load that has not ended. The session stays usable.
    public func cancelAll() {
        for task in tasks { task.cancel() }
    }

    /// Refuses new requests, waits for the started ones to end, and closes the connections.
    ///
    /// Tasks that were never resumed fail with `sessionInvalidated`. Cancelling the caller ends only its wait.
    public func finishTasksAndInvalidate() async {
        guard invalidate() else { return }
        let loads: [(entry: LoadRegistry.Entry, outcome: LoadOutcome)] = registry.list()
        for (entry, _) in loads where entry.load.phase == .ready { entry.load.interrupt(with: FerryError.invalidated) }
        for (_, outcome) in loads { try? await outcome.wait() }
        await cache?.refreshes.finish()
        await cache?.store.waitForUpkeep(toFinish: false)
    }

    /// Refuses new requests, cancels the rest, and closes the connections.
    public func invalidateAndCancel() {
        guard invalidate() else { return }
        cancelAll()
        cache?.refreshes.cancel()
    }

    /// Returns false for the shared session, which other code relies on.
    @discardableResult
    package func invalidate() -> Bool {
        guard !isShared else { return false }
        registry.close()
        try? pipeline.get().shutDown()
        return true
    }
}
