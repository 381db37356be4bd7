import FerryCore

/// Undoes a response's `Content-Encoding` as its body is read. The headers stay as they were sent.
final class DecompressionLayer: FerryTransport {
    /// The `Accept-Encoding` that offers what this layer decodes.
    static let acceptEncoding: String = "gzip, deflate, br, zstd"

    /// Each coding holds a window in memory, so a server may not stack them without end.
    private static let maximumCodings: Int = 5

    /// For requests that do not say.
    private let isOn: Bool
    private let next: any FerryTransport

    init(isOn: Bool, next: any FerryTransport) {
        self.isOn = isOn
        self.next = next
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var response: FerryResponse<FerryBody> = try await next.send(request)
        if let codings = response.codingsToDecode(answering: request.method), request.decompressesResponse ?? isOn {
            try Self.decode(&response, from: codings, answering: request)
        }
        return response
    }

    @inline(never)
    private static func decode(
        _ response: inout FerryResponse<FerryBody>, from codings: [ContentCoding], answering request: FerryRequest
    ) throws {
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
        response.reportDecodingToCache()
    }
}

extension FerryResponse where Body == FerryBody {
    /// The codings that the layer undoes; nil if it leaves the body as it is.
    func codingsToDecode(answering method: FerryMethod) -> [ContentCoding]? {
        // A range is a slice of the encoded bytes, which cannot be decoded alone.
        guard headers.contains("content-encoding"), status.allowsBody(answering: method), status.code != 206,
            body.length != 0, !isContentDecoded, let codings = ContentCoding.list(in: headers), !codings.isEmpty
        else { return nil }
        return codings
    }
}

private struct DecompressionChoice {
    let isOn: Bool
}

extension FerryRequest {
    /// Replaces the session's `decompressesResponses` for this request.
    ///
    /// If false, no compression is asked for, and the body is handed over as the server sent it.
    public var decompressesResponse: Bool? {
        get { attachments[DecompressionChoice.self]?.isOn }
        set { attachments[DecompressionChoice.self] = newValue.map(DecompressionChoice.init) }
    }
}

private struct DecodedContent {}

extension FerryResponse {
    /// Whether the body is the decoded form of what the headers describe.
    var isContentDecoded: Bool { attachments[DecodedContent.self] != nil }
}
