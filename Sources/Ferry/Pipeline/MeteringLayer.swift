import FerryCore
import FoundationEssentials

/// Notes each hop for its load's metrics, counts its bytes for the progress, and holds them back while the load is suspended.
final class MeteringLayer: FerryTransport {
    private final class Reader: BodyReader {
        private let request: FerryRequest
        private let hop: Int
        private var chunks: FerryBody.AsyncIterator

        init(_ chunks: FerryBody.AsyncIterator, request: FerryRequest, hop: Int) {
            (self.chunks, self.request, self.hop) = (chunks, request, hop)
        }

        func read() async throws -> Data? {
            do {
                // Before, so that an interruption is the error that is seen; after, as the wait may have been long.
                try await request.load?.checkpoint()
                let chunk: Data? = try await chunks.next()
                try await request.load?.checkpoint()
                if let chunk {
                    request.load?.noteReceived(chunk.count)
                } else {
                    request.load?.noteEnd(ofHop: hop, error: nil)
                }
                return chunk
            } catch {
                request.load?.noteEnd(ofHop: hop, error: error)
                throw error.addingContext(request, mayHaveReachedServer: true)
            }
        }
    }

    private let next: any FerryTransport

    init(next: any FerryTransport) { self.next = next }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var record: HopRecord = HopRecord(request: request, started: .now)
        var response: FerryResponse<FerryBody>
        do {
            response = try await next.send(request)
        } catch {
            record.end(error: error)
            _ = request.load?.note(record)
            throw error
        }
        record.note(response)
        if let verdict = response.attachments[FerryCacheVerdict.self] {
            record.attachments[FerryCacheVerdict.self] = verdict
        }
        let hop: Int = request.load?.note(record) ?? 0
        let body: FerryBody = response.body
        guard case .provider = body.storage else {
            request.load?.noteResponse(received: body.length ?? 0, of: body.length)
            return response
        }
        request.load?.noteResponse(received: 0, of: body.length)
        response.body = body.replacingProvider(with: DerivedBody(of: body) { Reader($0, request: request, hop: hop) })
        return response
    }
}
