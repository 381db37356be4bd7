import Ferry
import FoundationEssentials

/// Enforces a maximum and a minimum transfer rate on each hop's bodies, measured in bytes on the wire.
struct Pacer: FerryMiddleware {
    private final class Reader: BodyReader {
        private let rate: FerryRateLimit?
        private let isUpload: Bool
        private var watch: SpeedWatch?
        private var chunks: FerryBody.AsyncIterator
        private var pending = Data()
        private var lastPortion: (count: Int, time: Uptime)?

        init(_ chunks: FerryBody.AsyncIterator, pacer: Pacer, isUpload: Bool) {
            self.chunks = chunks
            self.isUpload = isUpload
            rate = pacer.rate
            watch = pacer.watch
        }

        /// Only network time counts for the minimum rate: the time between reads of an upload, or within reads of a
        /// download.
        func read() async throws -> Data? {
            if isUpload, let lastPortion { try watch?.note(lastPortion.count, after: .now - lastPortion.time) }
            if pending.isEmpty {
                let start: Uptime = .now
                guard let chunk = try await chunks.next() else { return nil }
                if !isUpload { try watch?.note(chunk.count, after: .now - start) }
                pending = chunk
            }

            let portion: Data = pending.prefix(rate?.portion ?? pending.count)
            pending = pending.dropFirst(portion.count)
            if let delay = rate?.delay(for: portion.count, at: .now), delay > .zero { try await Task.sleep(for: delay) }
            lastPortion = (portion.count, .now)
            return Data(portion)
        }
    }

    let rate: FerryRateLimit?
    let watch: SpeedWatch?

    func send(_ original: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = original
        // A file's length is found first, since the paced body would hide it.
        if let body = try await request.body?.prepared(), body.length != 0 {
            request.body = paced(body, isUpload: true)
        }
        var response: FerryResponse<FerryBody> = try await next.send(request)
        if response.body.length != 0 { response.body = paced(response.body, isUpload: false) }
        return response
    }

    private func paced(_ body: FerryBody, isUpload: Bool) -> FerryBody {
        body.replacingProvider(with: DerivedBody(of: body) { Reader($0, pacer: self, isUpload: isUpload) })
    }
}
