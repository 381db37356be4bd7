import FerryCore
import FerryPlatform

extension FerryBody {
    /// The body, such that reading it ends when the load of `request` is interrupted.
    func observing(_ request: FerryRequest) -> FerryBody {
        guard !observesLoad, let load = request.load else { return self }
        return replacingProvider(with: InterruptibleBody(source: self, load: load, request: request))
    }
}

/// A body from a middleware or a caller's transport. Each read runs in a task that an interruption cancels.
private final class InterruptibleBody: BodyProvider {
    /// Unchecked: reads come one at a time, and none follows one that was given up.
    private final class Reader: BodyReader, @unchecked Sendable {
        private let body: InterruptibleBody
        private var chunks: FerryBody.AsyncIterator

        init(body: InterruptibleBody) { (self.body, chunks) = (body, body.source.makeAsyncIterator()) }

        func read() async throws -> Data? {
            do {
                return try await body.load.interruptibly { try await self.chunks.next() }
            } catch {
                throw error.addingContext(body.request, mayHaveReachedServer: true)
            }
        }
    }

    private let source: FerryBody
    private let load: LoadControl
    private let request: FerryRequest

    init(source: FerryBody, load: LoadControl, request: FerryRequest) {
        (self.source, self.load, self.request) = (source, load, request)
    }

    var isReplayable: Bool { source.isReplayable }
    var observesLoad: Bool { true }

    func open() async throws -> any BodyReader { Reader(body: self) }
    func abandon() { source.abandon() }
}
