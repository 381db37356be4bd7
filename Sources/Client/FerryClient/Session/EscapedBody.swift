import FerryCore
import FerryPlatform
import Synchronization

/// A response body that outlives the call that returned it. Its load ends when it is fully read, fails or is dropped.
final class EscapedBody: BodyProvider {
    private final class Reader: BodyReader {
        private let body: EscapedBody
        private var chunks: FerryBody.AsyncIterator

        init(body: EscapedBody) {
            self.body = body
            chunks = body.source.makeAsyncIterator()
        }

        func read() async throws -> Data? {
            do {
                let chunk: Data? = try await chunks.next()
                if chunk == nil { body.ending.end(error: nil) }
                return chunk
            } catch {
                body.ending.end(error: error)
                throw error
            }
        }
    }

    private let source: FerryBody
    private let ending: LoadEnding
    private let isClaimed = Atomic<Bool>(false)

    private init(source: FerryBody, ending: LoadEnding) {
        self.source = source
        self.ending = ending
    }

    deinit { abandon() }

    static func wrap(_ body: FerryBody, ending scope: LoadScope) throws -> FerryBody {
        guard case .provider = body.storage else {
            scope.end(error: nil)
            return body
        }
        let ending = try LoadEnding(watching: scope)
        return body.replacingProvider(with: EscapedBody(source: body, ending: ending))
    }

    var isReplayable: Bool { false }

    func open() async throws -> any BodyReader {
        guard !isClaimed.exchange(true, ordering: .relaxed) else { throw FerryError.bodyAlreadyRead }
        return Reader(body: self)
    }

    func abandon() {
        source.abandon()
        ending.end(error: CancellationError())
    }
}
