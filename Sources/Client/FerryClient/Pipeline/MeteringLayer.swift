import FerryCore
import FerryPlatform

/// Records each hop for the metrics, counts its bytes for progress, and pauses reading while the load is suspended.
final class MeteringLayer: FerryTransport {
    private final class Reader: BodyReader {
        private let request: FerryRequest
        private let hop: Int
        private var chunks: FerryBody.AsyncIterator

        init(_ chunks: FerryBody.AsyncIterator, request: FerryRequest, hop: Int) {
            self.chunks = chunks
            self.request = request
            self.hop = hop
        }

        func read() async throws -> Data? { try await metered({ try await chunks.next() }, size: { $0.count }) }

        func readPiece() async throws -> BodyPiece? {
            try await metered({ try await chunks.nextPiece() }, size: { $0.count })
        }

        @inline(__always)
        private func metered<Chunk>(_ next: () async throws -> Chunk?, size: (Chunk) -> Int) async throws -> Chunk? {
            do {
                // Check before the read so that an interruption takes precedence, and after it because the read may
                // take long.
                try await request.load?.checkpoint()
                let chunk: Chunk? = try await next()
                try await request.load?.checkpoint()
                if let chunk {
                    request.load?.noteReceived(size(chunk))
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
        let started: Uptime = .now
        do {
            var response: FerryResponse<FerryBody> = try await next.send(request)
            if let load = request.load { Self.meter(&response, to: request, in: load, since: started) }
            return response
        } catch {
            Self.note(error, of: request, since: started)
            throw error
        }
    }

    // Not inlined, which keeps the large record out of the async frame.
    @inline(never)
    private static func note(_ error: any Error, of request: FerryRequest, since started: Uptime) {
        var record = HopRecord(request: request, started: started)
        record.end(error: error)
        _ = request.load?.note(record)
    }

    @inline(never)
    private static func meter(
        _ response: inout FerryResponse<FerryBody>, to request: FerryRequest, in load: LoadControl,
        since started: Uptime
    ) {
        var record = HopRecord(request: request, started: started)
        record.note(response)
        if let verdict = response.attachments[FerryCacheVerdict.self] {
            record.attachments[FerryCacheVerdict.self] = verdict
        }
        let hop: Int = load.note(record)
        let length: Int64? = response.body.length
        guard !response.body.isInMemory else { return load.noteResponse(received: length ?? 0, of: length) }
        load.noteResponse(received: 0, of: length)
        let body: FerryBody = response.body
        response.body = body.replacingProvider(with: DerivedBody(of: body) { Reader($0, request: request, hop: hop) })
    }
}
