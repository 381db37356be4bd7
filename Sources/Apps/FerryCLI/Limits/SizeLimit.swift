import Ferry
import FoundationEssentials

/// Rejects a body that is too large: immediately if its declared length is, and otherwise once the bytes read exceed
/// the limit, including through decompression.
struct SizeLimit: FerryMiddleware {
    private final class Reader: BodyReader {
        private let failure: FerryError
        private var room: Int64
        private var chunks: FerryBody.AsyncIterator

        init(_ chunks: FerryBody.AsyncIterator, room: Int64, failure: FerryError) {
            self.chunks = chunks
            self.room = room
            self.failure = failure
        }

        func read() async throws -> Data? {
            let chunk: Data? = try await chunks.next()
            room -= Int64(chunk?.count ?? 0)
            guard room >= 0 else { throw failure }
            return chunk
        }
    }

    let bytes: Int64
    /// Whether a range is judged by the file that it is part of, as when a download is resumed or split.
    let coversWholeFile: Bool

    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var response: FerryResponse<FerryBody> = try await next.send(request)
        guard response.status.allowsBody(answering: request.method) else { return response }
        let failure: FerryError = FerryError(.fileTooLarge, "The body exceeds the --max-filesize of \(bytes) bytes")
            .during(response.request, mayHaveReachedServer: true)
        let body: FerryBody = response.body
        let whole: Int64? = coversWholeFile ? ContentRange(in: response.headers)?.length : nil
        if response.status.isSuccess, whole ?? body.length ?? response.expectedLength ?? 0 > bytes {
            body.abandon()
            throw failure
        }
        response.body = body.replacingProvider(
            with: DerivedBody(of: body) { Reader($0, room: bytes, failure: failure) })
        return response
    }
}

extension FerryError.Code {
    static let fileTooLarge = Self(rawValue: "fileTooLarge")
}
