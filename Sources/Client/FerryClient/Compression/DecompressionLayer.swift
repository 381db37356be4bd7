import FerryCore
import FerryPlatform

/// Undoes a response's `Content-Encoding` as its body is read. The headers stay as they were sent.
final class DecompressionLayer: FerryTransport {
    /// The `Accept-Encoding` that offers what this layer decodes.
    static let acceptEncoding: String = ContentCoding.available.map(\.rawValue).joined(separator: ", ")

    /// The default for requests that do not set `decompressesResponse`.
    private let isOn: Bool
    private let next: any FerryTransport

    init(isOn: Bool, next: any FerryTransport) {
        self.isOn = isOn
        self.next = next
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        if isOn, let file = request.attachments[SavedFile.self], request.decompressesResponse == nil {
            return try await send(request, savedAs: file)
        }
        var response: FerryResponse<FerryBody> = try await next.send(request)
        if let codings = response.codingsToDecode(answering: request.method), request.decompressesResponse ?? isOn {
            try Self.checkCount(of: codings, in: response, answering: request)
            response.decode(codings, answering: request)
            response.reportDecoding()
        } else if !(request.decompressesResponse ?? isOn), response.isContentDecoded {
            throw Self.refusal(ofDecoded: response, answering: request)
        }
        return response
    }

    /// Undoes the codings that were added for the transfer, and keeps one that is the file's own format.
    @inline(never)
    private func send(_ original: FerryRequest, savedAs file: SavedFile) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = original
        // Offer no compression, so that any coding in the response is probably the file's own format.
        if request.headers["accept-encoding"] == Self.acceptEncoding, file.isNamedAsCompressed(at: request.url) {
            request.headers["Accept-Encoding"] = "identity"
        }
        var response: FerryResponse<FerryBody> = try await next.send(request)
        if response.isContentDecoded, (200..<300).contains(response.status.code), file.hasFormat(.gzip, in: response) {
            // The transport has undone a coding, which may have been the file's own.
            var start = Data()
            response.body = await response.body.peeking {
                start += $0.prefix(2)
                return start.count >= 2
            }
            guard start.starts(with: [0x1F, 0x8B]) else { throw Self.refusal(ofDecoded: response, answering: request) }
        }
        guard let codings = response.codingsToDecode(answering: request.method) else { return response }
        try Self.checkCount(of: codings, in: response, answering: request)
        let carriesFile: Bool = (200..<300).contains(response.status.code)
        if carriesFile, file.keepsEveryCoding { return response }

        let innermost: ContentCoding = codings[0]
        let mayBeOwnFormat: Bool = carriesFile && file.hasFormat(innermost, in: response)
        response.decode(Array(codings.dropFirst()), answering: request)
        if mayBeOwnFormat, await Self.isCompressedOnce(&response, by: innermost, answering: request) {
            // If a body ends when its connection closes, only a decoder can detect truncation.
            if !response.hasMarkedEnd {
                response.body = response.body.decoding(innermost, for: request, keepingCoding: true)
            }
        } else {
            response.decode([innermost], answering: request)
        }
        response.reportDecoding()
        return response
    }

    @inline(never)
    private static func refusal(ofDecoded response: FerryResponse<FerryBody>, answering request: FerryRequest)
        -> FerryError
    {
        response.body.abandon()
        return FerryError(
            .unsupportedSetting, "The raw body was requested, but the transport has already decompressed it"
        )
        .during(request, mayHaveReachedServer: true)
    }

    private static func isCompressedOnce(
        _ response: inout FerryResponse<FerryBody>, by coding: ContentCoding, answering request: FerryRequest
    ) async -> Bool {
        guard var probe = CodingProbe(coding) else {
            // Without a signature to look for, a coding that was negotiated is taken to be for the transfer.
            return !request.headers.tokens(in: "accept-encoding").contains(coding.rawValue)
                || !response.headers.tokens(in: "vary").contains("accept-encoding")
        }
        response.body = await response.body.peeking { probe.add($0) }
        return probe.isCompressedOnce
    }

    @inline(never)
    private static func checkCount(
        of codings: [ContentCoding], in response: FerryResponse<FerryBody>, answering request: FerryRequest
    ) throws {
        guard codings.count > ContentCoding.maximumCount else { return }
        response.body.abandon()
        let message: String =
            "The body has \(codings.count) content codings; the limit is \(ContentCoding.maximumCount)"
        throw FerryError(.decompressionFailed, message).during(request, mayHaveReachedServer: true)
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

    @inline(never)
    fileprivate mutating func decode(_ codings: [ContentCoding], answering request: FerryRequest) {
        for coding in codings.reversed() { body = body.decoding(coding, for: request) }
        if !codings.isEmpty { isContentDecoded = true }
    }
}

private struct DecompressionChoice {
    let isOn: Bool
}

extension FerryRequest {
    /// Overrides the session's `decompressesResponses` for this request.
    ///
    /// If false, compression is not requested, and the body is returned as the server sent it. If true, even a download
    /// of a compressed file, such as a `.tar.gz` with `Content-Encoding: gzip`, is decoded.
    public var decompressesResponse: Bool? {
        get { attachments[DecompressionChoice.self]?.isOn }
        set { attachments[DecompressionChoice.self] = newValue.map(DecompressionChoice.init) }
    }
}
