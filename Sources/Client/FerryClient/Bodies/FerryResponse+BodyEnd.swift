import FerryCore
import FerryPlatform
import Synchronization

extension FerryBody {
    /// How a response's body has ended.
    public struct End: Sendable {
        /// How many bytes were read: after decompression in `middleware`, and before it in `hopMiddleware`.
        public let byteCount: Int64
        /// Nil if the body was read to its end or its stated length, and `CancellationError` if it was cancelled or
        /// dropped. Otherwise, the error that the reader got.
        public let error: (any Error)?
    }

    package func onEnd(_ handler: @escaping @Sendable (End) -> Void) -> FerryBody {
        guard isInMemory else { return replacingProvider(with: ObservedBody(source: self, handler: handler)) }
        handler(End(byteCount: length ?? 0, error: nil))
        return self
    }
}

extension FerryResponse<FerryBody> {
    /// The same response, which calls `handler` exactly once: when its body has been read, has failed or is dropped.
    ///
    /// ```swift
    /// let response = try await next.send(request).onBodyEnd { end in log("\(end.byteCount) bytes") }
    /// ```
    ///
    /// If the whole body has already arrived, the handler is called immediately. It may run on any thread, and must not
    /// block.
    public func onBodyEnd(_ handler: @escaping @Sendable (FerryBody.End) -> Void) -> Self {
        replacingBody(with: body.onEnd(handler))
    }
}

private final class ObservedBody: BodyProvider {
    private final class Reader: BodyReader {
        private let body: ObservedBody
        private var chunks: FerryBody.AsyncIterator

        init(body: ObservedBody) {
            self.body = body
            chunks = body.source.makeAsyncIterator()
        }

        func read() async throws -> Data? { try await body.counting({ try await chunks.next() }, size: \.count) }

        func readPiece() async throws -> BodyPiece? {
            try await body.counting({ try await chunks.nextPiece() }, size: \.count)
        }
    }

    private let source: FerryBody
    private let handler: Mutex<(@Sendable (FerryBody.End) -> Void)?>
    private let byteCount = Atomic<Int64>(0)

    init(source: FerryBody, handler: @escaping @Sendable (FerryBody.End) -> Void) {
        self.source = source
        self.handler = Mutex(handler)
    }

    deinit { endUnread() }

    var isReplayable: Bool { source.isReplayable }
    var observesLoad: Bool { source.observesLoad }

    func open() async throws -> any BodyReader { Reader(body: self) }

    func abandon() {
        source.abandon()
        endUnread()
    }

    private func counting<Chunk>(_ read: () async throws -> Chunk?, size: (Chunk) -> Int) async throws -> Chunk? {
        do {
            let chunk: Chunk? = try await read()
            if let chunk { byteCount.add(Int64(size(chunk)), ordering: .relaxed) } else { end(error: nil) }
            return chunk
        } catch {
            end(error: error)
            throw error
        }
    }

    /// A reader that stops at the last byte of a stated length has had the whole body.
    private func endUnread() {
        end(error: byteCount.load(ordering: .relaxed) == source.length ? nil : CancellationError())
    }

    private func end(error: (any Error)?) {
        handler.withLock { $0.take() }?(FerryBody.End(byteCount: byteCount.load(ordering: .relaxed), error: error))
    }
}
