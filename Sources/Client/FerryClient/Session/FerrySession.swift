import FerryCore

/// Sends requests, which share the session's settings and connection pool.
///
/// ```swift
/// let session = FerrySession()
/// let note = try await session.data(from: url).decode(Note.self)
/// ```
///
/// A *load* is one request with all its redirects and retries, and each request sent along the way is a *hop*. A load
/// ends exactly once, with a response, a ``FerryError`` or `CancellationError`.
///
/// A session needs no shutdown. When you release it, its loads finish and then its connections close.
public final class FerrySession: Sendable {

    /// The version of Ferry.
    public static let version: String = "2.0.0"

    /// The settings that it was made with.
    public let configuration: Configuration

    let pipeline: Result<Pipeline, FerryError>
    package let registry = LoadRegistry()
    package let platform: any SessionPlatform
    private let isShared: Bool

    /// - Parameter isShared: Whether the session ignores invalidation, because unrelated code relies on it.
    package init(configuration: Configuration, platform: any SessionPlatform, isShared: Bool) {
        self.platform = platform
        self.configuration = configuration
        self.isShared = isShared
        pipeline = Result { () throws(FerryError) in try Pipeline(configuration: configuration, platform: platform) }
    }

    /// The unfinished loads, oldest first. This includes those started by calls such as `data`.
    public var tasks: [FerryTask<Void>] {
        registry.list().map { entry, outcome in FerryTask(entry: entry, ownsLoad: false, outcome: outcome.wait) }
    }

    /// How many loads are running. Those that are suspended or not yet started do not count.
    public var activeRequestCount: Int { registry.activeCount }

    /// The current ``activeRequestCount`` and each change, for an activity indicator. A slow reader skips to the
    /// latest.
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

    /// Makes later requests use new connections.
    package func retireConnections() { try? pipeline.get().retireConnections() }

    /// Returns false for the shared session, which other code relies on.
    @discardableResult
    package func invalidate() -> Bool {
        guard !isShared else { return false }
        registry.close()
        try? pipeline.get().shutDown()
        return true
    }
}
