import Ferry
import FerryPlatform
import Synchronization

/// Loads resources as a list that scrolls needs them: shared, in order of need, and only while they are wanted.
///
/// ```swift
/// let loader = FerryImageLoader()
/// cell.ticket = loader.request(FerryImageResource(url: url, fitting: .init(width: 88, height: 88)))
/// cell.image = cell.ticket.heldValue ?? placeholder
/// cell.image = try await cell.ticket.value()
/// ```
///
/// No method waits for the network, the disk or a decoder, but for those that are `async`.
public final class FerryResourceLoader<Resource: FerryResource>: Sendable {
    /// A loader's settings.
    public struct Configuration: Sendable {
        /// The bound on the decoded values that are kept: 128 MiB.
        public var maximumCachedBytes: Int = 128 << 20

        /// How many loads run at once, and at least 1. The default is as many as a browser has connections to a host.
        public var maximumConcurrentLoads: Int = 6

        /// The limit on one body, after decompression: 128 MiB.
        public var maximumDownloadBytes: Int = 128 << 20

        /// Which failures are tried again, in place of the session's policy: those that may pass, up to 8
        /// times, which takes about a minute.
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

    /// Makes a loader. The session brings the HTTP cache, credentials, header fields and timeouts.
    public init(session: FerrySession = FerrySession(), configuration: Configuration = Configuration()) {
        (self.session, self.configuration) = (session, configuration)
        state = Mutex(
            State(
                board: LoadBoard(maximumSlots: configuration.maximumConcurrentLoads),
                cache: ValueCache(maximumBytes: configuration.maximumCachedBytes)))
    }

    /// How many loads are downloading or decoding, with those that are cancelled but have not stopped yet.
    public var runningCount: Int { state.withLock { $0.board.runningCount } }

    /// The bytes that the kept values count for.
    public var cachedBytes: Int { state.withLock { $0.cache.bytes } }

    /// Asks for a resource. The ticket has the value at once if it is held, and else a share in its load.
    public func request(_ resource: Resource, priority: FerryResourcePriority = .visible) -> Ticket {
        let answer: Answer<Resource.Value> = Answer()
        let held: Resource.Value? = update { state in
            if let value = state.cache.value(for: resource) { return value }
            state.board.join(answer, wanting: resource, priority: priority)
            return nil
        }
        if let held { answer.settle(.success(held)) }
        return Ticket(loader: self, resource: resource, answer: answer)
    }

    /// Asks for a resource and waits for it. Cancelling the task leaves the load.
    public func value(for resource: Resource, priority: FerryResourcePriority = .visible) async throws -> Resource.Value
    {
        try Task.checkCancellation()
        let ticket: Ticket = request(resource, priority: priority)
        defer { ticket.cancel() }
        return try await ticket.value()
    }

    /// The value if it is held. Nothing is loaded.
    public func cachedValue(for resource: Resource) -> Resource.Value? {
        state.withLock { $0.cache.value(for: resource) }
    }

    /// Forgets a value, so that the next asker goes to the HTTP cache or the server.
    ///
    /// A load of its URL that is running starts again, so that it cannot bring the old value back.
    public func removeCachedValue(for resource: Resource) {
        let url: URL = resource.url
        let _: [Resource.Value] = update { state in
            state.board.restartRuns { $0 == url }
            return state.cache.remove(resource)
        }
    }

    /// Forgets every value, as when memory is short or the user signs out. Loads that are running start again.
    public func removeCachedValues() {
        let _: [Resource.Value] = update { state in
            state.board.restartRuns { _ in true }
            return state.cache.shrink(to: 0)
        }
    }

    /// Changes the state, and does what the board then asks for.
    func update<Outcome: Sendable>(_ change: (inout State) -> Outcome) -> Outcome {
        let (outcome, unwanted): (Outcome, [Task<Void, Never>]) = state.withLock { state in
            let outcome: Outcome = change(&state)
            var unwanted: [Task<Void, Never>] = []
            for action in state.board.takeActions() {
                switch action {
                // Detached, since a load belongs to all its askers and must not inherit from the one that came first.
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
