import FerryCore
import FerryPlatform
import Synchronization

/// The body passed to a `stream` closure. Reading it after the closure always throws, even if it is fully buffered, so
/// that misuse fails in the first test and not on the first slow response.
final class LentBody: BodyProvider {
    private final class Reader: BodyReader {
        private let body: LentBody
        private var chunks: FerryBody.AsyncIterator

        init(body: LentBody) {
            self.body = body
            chunks = body.source.makeAsyncIterator()
        }

        func read() async throws -> Data? { try await body.whileLent { try await chunks.next() } }

        func readPiece() async throws -> BodyPiece? { try await body.whileLent { try await chunks.nextPiece() } }
    }

    private let source: FerryBody
    private let request: FerryRequest
    private let isReturned = Atomic<Bool>(false)

    private init(source: FerryBody, request: FerryRequest) {
        self.source = source
        self.request = request
    }

    static func lend<Value>(
        _ response: FerryResponse<FerryBody>, to borrower: (FerryResponse<FerryBody>) async throws -> Value
    ) async throws -> Value {
        let lent = LentBody(source: response.body, request: response.request)
        defer { lent.isReturned.store(true, ordering: .releasing) }
        return try await borrower(response.replacingBody(with: response.body.replacingProvider(with: lent)))
    }

    var isReplayable: Bool { source.isReplayable }
    var observesLoad: Bool { source.observesLoad }

    func open() async throws -> any BodyReader { Reader(body: self) }

    func abandon() { source.abandon() }

    private func whileLent<Chunk>(_ read: () async throws -> Chunk) async throws -> Chunk {
        do {
            if !isReturned.load(ordering: .acquiring) { return try await read() }
        } catch {
            guard isReturned.load(ordering: .acquiring) else { throw error }
        }
        throw FerryError(
            .bodyOutOfScope, "The body was read after its stream closure had returned; to keep a response, use open(_:)"
        ).during(request, mayHaveReachedServer: true)
    }
}

extension FerryError.Code {
    /// A response's body was read after its `stream` closure had returned.
    public static let bodyOutOfScope = Self(rawValue: "bodyOutOfScope")
}
