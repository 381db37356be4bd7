import FerryCore
import FerrySockets
import FoundationEssentials
import Synchronization

/// The body of a response that is still coming. Dropping it cancels the rest.
final class ResponseBody: BodyProvider {
    struct Chunk: Sendable {
        let piece: BodyPiece?
        /// Marks the last chunk, which saves a call to the loop just to learn that the body has ended.
        let isLast: Bool
    }

    private final class Reader: BodyReader {
        private let body: ResponseBody
        private var isDone: Bool = false

        init(body: ResponseBody) { self.body = body }

        func read() async throws -> Data? {
            switch try await next(takingPipes: false) {
            case .data(let data): data
            case .piped(let bytes): try bytes.take()
            case nil: nil
            }
        }

        func readPiece() async throws -> BodyPiece? { try await next(takingPipes: true) }

        private func next(takingPipes: Bool) async throws -> BodyPiece? {
            guard !isDone else { return nil }
            try Task.checkCancellation()
            let chunk: Chunk = try await body.exchange.nextChunk(takingPipes: takingPipes)
            isDone = chunk.isLast
            if isDone { body.isSettled.store(true, ordering: .relaxed) }
            return chunk.piece
        }
    }

    private let exchange: Exchange
    private let isClaimed = Atomic<Bool>(false)
    private let isSettled = Atomic<Bool>(false)

    init(exchange: Exchange) { self.exchange = exchange }

    deinit { abandon() }

    var isReplayable: Bool { false }
    var observesLoad: Bool { true }

    func open() async throws -> any BodyReader {
        guard !isClaimed.exchange(true, ordering: .relaxed) else { throw FerryError.bodyAlreadyRead }
        return Reader(body: self)
    }

    func abandon() {
        guard !isSettled.exchange(true, ordering: .relaxed) else { return }
        EventLoop.shared.enqueue { [exchange] in exchange.abort(with: CancellationError(), mayDrain: true) }
    }
}
