import FerryCore
import FoundationEssentials

/// Counts a response's bytes for its load's progress, and holds them back while the load is suspended.
final class MeteringLayer: FerryTransport {
    private final class Reader: BodyReader {
        private let request: FerryRequest
        private var chunks: FerryBody.AsyncIterator

        init(_ chunks: FerryBody.AsyncIterator, request: FerryRequest) {
            (self.chunks, self.request) = (chunks, request)
        }

        func read() async throws -> Data? {
            do {
                // Before, so that an interruption is the error that is seen; after, as the wait may have been long.
                try await request.load?.checkpoint()
                let chunk: Data? = try await chunks.next()
                try await request.load?.checkpoint()
                if let chunk { request.load?.noteReceived(chunk.count) }
                return chunk
            } catch {
                throw error.addingContext(request, mayHaveReachedServer: true)
            }
        }
    }

    private let next: any FerryTransport

    init(next: any FerryTransport) { self.next = next }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var response: FerryResponse<FerryBody> = try await next.send(request)
        let body: FerryBody = response.body
        guard case .provider = body.storage else {
            request.load?.noteResponse(received: body.length ?? 0, of: body.length)
            return response
        }
        request.load?.noteResponse(received: 0, of: body.length)
        response.body = body.replacingProvider(with: DerivedBody(of: body) { Reader($0, request: request) })
        return response
    }
}
