import FerryCore
import FerryPlatform

/// Decompression as a check on content, since a decoder notices a body that is damaged or cut short.
struct Decompression: ContentVerifier {
    /// The default for requests that do not set `decompressesResponse`.
    let isOn: Bool

    func verifies(_ response: FerryResponse<FerryBody>, answering request: FerryRequest) -> Bool {
        (request.decompressesResponse ?? isOn) && response.codingsToDecode(answering: request.method) != nil
    }

    func stacked(over next: any FerryTransport) -> any FerryTransport { DecompressionLayer(isOn: isOn, next: next) }
}

extension FerryResponse where Body == FerryBody {
    /// Has the content's observer told how the reading of the decoded body ends.
    mutating func reportDecoding() {
        guard let observer = contentObserver else { return }
        body = body.replacingProvider(with: DerivedBody(of: body) { ReportingReader($0, to: observer) })
    }
}

private final class ReportingReader: BodyReader {
    private let observer: any ContentObserver
    private var chunks: FerryBody.AsyncIterator

    init(_ chunks: FerryBody.AsyncIterator, to observer: any ContentObserver) {
        self.chunks = chunks
        self.observer = observer
    }

    func read() async throws -> Data? {
        do {
            let chunk: Data? = try await chunks.next()
            if chunk == nil { await observer.contentDidEnd(error: nil) }
            return chunk
        } catch {
            await observer.contentDidEnd(error: error)
            throw error
        }
    }
}
