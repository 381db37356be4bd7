import FerryCore

/// Undoes a response's `Content-Encoding` as its body is read. The headers stay as they were sent.
final class DecompressionLayer: FerryTransport {
    /// The `Accept-Encoding` that offers what this layer decodes.
    static let acceptEncoding: String = "gzip, deflate, br, zstd"

    /// Each coding holds a window in memory, so a server may not stack them without end.
    private static let maximumCodings: Int = 5

    private let next: any FerryTransport

    init(next: any FerryTransport) { self.next = next }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var response: FerryResponse<FerryBody> = try await next.send(request)
        // A range is a slice of the encoded bytes, which cannot be decoded alone.
        guard response.headers.contains("content-encoding"), response.status.allowsBody(answering: request.method),
            response.status.code != 206, response.body.length != 0, !response.isContentDecoded,
            let codings = ContentCoding.list(in: response.headers), !codings.isEmpty
        else { return response }

        guard codings.count <= Self.maximumCodings else {
            response.body.abandon()
            let message: String = "The body has \(codings.count) content codings; the limit is \(Self.maximumCodings)"
            throw FerryError(.decompressionFailed, message).during(request, mayHaveReachedServer: true)
        }
        for coding in codings.reversed() {
            let decoded: DerivedBody = DerivedBody(of: response.body) {
                DecompressingReader($0, coding: coding, request: request)
            }
            response.body = FerryBody(provider: decoded, length: nil, mediaType: response.body.mediaType)
        }
        response.attachments[DecodedContent.self] = DecodedContent()
        return response
    }
}

private struct DecodedContent {}

extension FerryResponse {
    /// Whether the body is the decoded form of what the headers describe.
    package var isContentDecoded: Bool { attachments[DecodedContent.self] != nil }
}
