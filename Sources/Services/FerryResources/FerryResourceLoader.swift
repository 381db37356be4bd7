import Ferry
import FerryPlatform
import Synchronization

/// Loads resources for a scrolling list, with request coalescing, priorities, cancellation and an LRU memory cache.
///
/// ```swift
/// let loader = FerryImageLoader()
/// cell.ticket = loader.request(FerryImageResource(url: url, fitting: .init(width: 88, height: 88)))
/// cell.image = cell.ticket.heldValue ?? placeholder
/// cell.image = try await cell.ticket.value()
/// ```
///
/// Only the `async` methods wait for the network, the disk or a decoder.
public final class FerryResourceLoader<Resource: FerryResource>: Sendable {
    /// A loader's settings.
    public struct Configuration: Sendable {
        /// The size of the memory cache for decoded values. The default is 128 MiB.
        ///
        /// An entry costs its `byteCount`, the length of its URL and 256 bytes. A value that is larger than the cache
        /// is delivered but not cached. An evicted value stays in memory while a ticket or your own code holds it.
        public var maximumCachedBytes: Int = 128 << 20

        /// The maximum number of concurrent loads, at least 1. The default of 6 matches a browser's limit per host.
        ///
        /// A cancelled load counts until it has stopped. Loads of equal priority start in the order requested.
        ///
        /// Raise it for HTTP/2 or for many hosts. Whatever the limit, no load starts while as many are running (or
        /// still stopping) as there are URLs wanted, so fast scrolling does not pile up work.
        public var maximumConcurrentLoads: Int = 6

        /// The limit on one body, after decompression: 128 MiB.
        public var maximumDownloadBytes: Int = 128 << 20

        /// Which failures are retried. This replaces the session's policy.
        ///
        /// By default, transient failures, status 500, `truncatedBody` and `totalTimedOut` are retried up to 8 times.
        /// The jittered backoff doubles from 500 ms to 30 s, about a minute in all, and other loads run during the
        /// waits.
        public var retryPolicy: FerryRetryPolicy = .transient(limit: 8)

        /// Makes the default configuration.
        public init() {
            retryPolicy.statusCodes.insert(500)
            retryPolicy.errorCodes.formUnion([.truncatedBody, .totalTimedOut])
        }
    }

    struct State {
        var board: LoadBoard<Resource, Answer<Resource.Value>>
        var cache: ValueCache<Resource>
        var tasks: [Run: Task<Void, Never>] = [:]
    }

    let session: FerrySession
    let configuration: Configuration
    private let state: Mutex<State>

    /// Makes a loader. The session supplies the HTTP cache, credentials, headers and timeouts.
    public init(session: FerrySession = FerrySession(), configuration: Configuration = Configuration()) {
        self.session = session
        self.configuration = configuration
        state = Mutex(
            State(
                board: LoadBoard(maximumSlots: configuration.maximumConcurrentLoads),
                cache: ValueCache(maximumBytes: configuration.maximumCachedBytes)))
    }

    /// The number of loads that are downloading or decoding, including cancelled ones that have not stopped yet.
    public var runningCount: Int { state.withLock { $0.board.runningCount } }

    /// The total cost in bytes of the values in the memory cache.
    public var cachedBytes: Int { state.withLock { $0.cache.bytes } }

    /// Requests a resource. The ticket has the value at once if it is cached, and otherwise starts or joins its load.
    public func request(_ resource: Resource, priority: FerryResourcePriority = .visible) -> Ticket {
        let answer = Answer<Resource.Value>()
        let held: Resource.Value? = update { state in
            if let value = state.cache.value(for: resource) { return value }
            state.board.join(answer, wanting: resource, priority: priority)
            return nil
        }
        if let held { answer.settle(.success(held)) }
        return Ticket(loader: self, resource: resource, answer: answer)
    }

    /// Requests a resource and waits for it. Cancelling the task stops the load, unless another caller needs it.
    public func value(for resource: Resource, priority: FerryResourcePriority = .visible) async throws -> Resource.Value
    {
        try Task.checkCancellation()
        let ticket: Ticket = request(resource, priority: priority)
        defer { ticket.cancel() }
        return try await ticket.value()
    }

    /// The value, if it is in the memory cache. This starts no load.
    public func cachedValue(for resource: Resource) -> Resource.Value? {
        state.withLock { $0.cache.value(for: resource) }
    }

    /// Removes a value from the memory cache, so that the next request goes to the HTTP cache or the server.
    ///
    /// A running load of the same URL restarts, so that it cannot bring the old value back. The HTTP cache and existing
    /// tickets keep what they have.
    public func removeCachedValue(for resource: Resource) {
        let url: URL = resource.url
        let _: [Resource.Value] = update { state in
            state.board.restartRuns { $0 == url }
            return state.cache.remove(resource)
        }
    }

    /// Empties the memory cache, for example under memory pressure or at sign-out. Running loads restart.
    public func removeCachedValues() {
        let _: [Resource.Value] = update { state in
            state.board.restartRuns { _ in true }
            return state.cache.shrink(to: 0)
        }
    }

    /// Changes the state, and then performs the actions that the `LoadBoard` returns.
    func update<Outcome: Sendable>(_ change: (inout State) -> Outcome) -> Outcome {
        let (outcome, unwanted): (Outcome, [Task<Void, Never>]) = state.withLock { state in
            let outcome: Outcome = change(&state)
            var unwanted: [Task<Void, Never>] = []
            for action in state.board.takeActions() {
                switch action {
                // Detached, because all callers share a load, and it must not inherit the first caller's context.
                case .start(let run): state.tasks[run] = Task.detached { await self.perform(run) }
                case .cancel(let run): if let task = state.tasks[run] { unwanted.append(task) }
                }
            }
            return (outcome, unwanted)
        }
        for task in unwanted { task.cancel() }
        return outcome
    }
}
