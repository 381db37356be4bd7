import Ferry
import FerryFoundationTypes
import Foundation

extension URLResponse {
    /// An `HTTPURLResponse` for http and ws URLs, and a plain response for others, as on Apple's platforms.
    static func make(_ response: FerryResponse<some Any>, url: URL? = nil) -> URLResponse {
        guard response.request.isHTTP else {
            // Ferry gives a data URL the web's default charset, where URLSession gives none.
            let hasCharset: Bool = response.url.dataURLType?.contains("charset=") != false
            return URLResponse(
                url: response.url, mimeType: response.mediaType,
                expectedContentLength: Int(response.expectedLength ?? -1),
                textEncodingName: hasCharset ? response.textEncodingName : nil)
        }
        return make(
            url: url ?? response.url, status: response.status, headers: response.headers, version: response.version)
    }

    package static func make(url: URL, status: FerryStatus, headers: FerryHeaders, version: FerryHTTPVersion? = nil)
        -> URLResponse
    {
        // Foundation's initializer never fails.
        ReceivedURLResponse(
            url: url, statusCode: status.code, httpVersion: version?.description, headerFields: headers.joinedByName)
            ?? URLResponse(url: url, mimeType: nil, expectedContentLength: -1, textEncodingName: nil)
    }
}

/// Matches Apple's behaviour where Foundation on Linux differs.
private final class ReceivedURLResponse: HTTPURLResponse, @unchecked Sendable {
    /// Foundation on Linux returns "Unknown" for every response without a `Content-Disposition`.
    override var suggestedFilename: String? {
        url.map { FileName.suggested(disposition: value(forHTTPHeaderField: "Content-Disposition"), url: $0) }
    }

    /// The `Content-Length` of a compressed body does not match the decompressed bytes that are delivered.
    override var expectedContentLength: Int64 {
        let coding: String = value(forHTTPHeaderField: "Content-Encoding")?.lowercased() ?? "identity"
        return coding == "identity" ? max(-1, super.expectedContentLength) : -1
    }

    override var classForCoder: AnyClass { HTTPURLResponse.self }
}
