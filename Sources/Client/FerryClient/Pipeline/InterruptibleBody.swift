import FerryCore
import FerryPlatform

extension FerryBody {
    /// Wraps the body so that a read fails when the request's load is interrupted.
    func observing(_ request: FerryRequest) -> FerryBody {
        guard !observesLoad, let load = request.load else { return self }
        return replacingProvider(with: InterruptibleBody(source: self, load: load, request: request))
    }
}

/// A body from a middleware or a caller's transport. Each read runs in a task that an interruption cancels.
private final class InterruptibleBody: BodyProvider {
    /// Unchecked because reads are sequential, and no read follows an interrupted one.
    private final class Reader: BodyReader, @unchecked Sendable {
        private let body: InterruptibleBody
        private var chunks: FerryBody.AsyncIterator

        init(body: InterruptibleBody) {
            self.body = body
            chunks = body.source.makeAsyncIterator()
        }

        func read() async throws -> Data? {
            do {
                return try await body.load.interruptibly { try await self.chunks.next() }
            } catch {
                // Prefer the interruption, since abandoning the source can make it throw its own error first.
                throw (body.request.interruption ?? error).addingContext(body.request, mayHaveReachedServer: true)
            }
        }
    }

    /// Frees the source's connection on an interruption, even if no read is in progress.
    private final class Watcher: Interruptible {
        private let source: FerryBody

        init(source: FerryBody) { self.source = source }

        func interrupt(with error: any Error) { source.abandon() }
    }

    private let source: FerryBody
    private let load: LoadControl
    private let request: FerryRequest
    private let watcher: Watcher

    init(source: FerryBody, load: LoadControl, request: FerryRequest) {
        self.source = source
        self.load = load
        self.request = request
        watcher = Watcher(source: source)
        do { try load.watch(watcher) } catch { source.abandon() }
    }

    deinit { load.unwatch(watcher) }

    var isReplayable: Bool { source.isReplayable }
    var observesLoad: Bool { true }

    func open() async throws -> any BodyReader { Reader(body: self) }
    func abandon() { source.abandon() }
}
