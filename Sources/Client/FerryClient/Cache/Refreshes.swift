import FerryCore
import Synchronization

/// The background revalidations for `stale-while-revalidate`. Each entry has at most one at a time.
final class Refreshes: Sendable {
    struct Subject: Hashable {
        let key: RequestTarget
        let variant: CacheVariant
    }

    private static let maximumCount: Int = 64
    private static let timeLimit: Duration = .seconds(60)

    private let running = Mutex<[Subject: Task<Void, Never>]>([:])

    /// Sends `request` in a load of its own, and reads the answer so that it is stored.
    func start(_ request: FerryRequest, for subject: Subject, through transport: any FerryTransport) {
        running.withLock { running in
            guard running[subject] == nil, running.count < Self.maximumCount else { return }
            running[subject] = Task {
                await withTaskGroup { group in
                    group.addTask { try? await Self.load(request, through: transport) }
                    group.addTask { try? await Task.sleep(for: Self.timeLimit) }
                    _ = await group.next()
                    group.cancelAll()
                }
                self.running.withLock { $0[subject] = nil }
            }
        }
    }

    func cancel() {
        for task in running.withLock({ Array($0.values) }) { task.cancel() }
    }

    /// Waits for those that run now. Cancelling the caller ends only its wait.
    func finish() async {
        let tasks: [Task<Void, Never>] = running.withLock { Array($0.values) }
        guard !tasks.isEmpty else { return }
        let done = Promise<Void>()
        Task {
            for task in tasks { await task.value }
            done.settle(.success(()))
        }
        try? await done.value()
    }

    private static func load(_ original: FerryRequest, through transport: any FerryTransport) async throws {
        var request: FerryRequest = original
        // The caller has had its response, and expects no more calls.
        request.informationalHandler = nil
        let load = LoadControl(request: request)

        defer { load.finish(error: nil) }
        request.load = load
        request.cachePolicy = FerryCachePolicy(kind: .refresh)
        let response: FerryResponse<FerryBody> = try await transport.send(request)
        defer { response.body.abandon() }
        guard let recording = response.contentObserver as? Recording else { return }
        var chunks: FerryBody.AsyncIterator = response.body.makeAsyncIterator()
        while recording.isOpen, try await chunks.next() != nil {}
    }
}
