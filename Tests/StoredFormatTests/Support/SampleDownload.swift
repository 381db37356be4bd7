import Ferry
import FerryTestSupport
import Foundation
import Testing

/// A file of 3,000 bytes whose download breaks off after 2,500.
enum SampleDownload {
    static let address = "https://example.test/files/chart"
    static let bytes = pattern(3000)
    static let sha256 = "e8ca4bf83f56152c01649f88bd7c91b15ae8137d9a709572e04fae55894ea75e"
    static let digest = "6MpL+D9WFSwBZJ+IvXyRsVroE32acJVy4E+uVYlOp14="
    static let headers: FerryHeaders = [
        "ETag": "\"one\"", "Content-Type": "image/png", "Content-Disposition": "attachment; filename=chart.png",
        "Repr-Digest": "sha-256=:\(digest):",
    ]

    static var request: FerryRequest { get throws { FerryRequest(url: try url(address)) } }

    static var options: FerryDownloadOptions {
        var options = FerryDownloadOptions()
        (options.isResumable, options.sha256, options.expectedMediaType) = (true, sha256, "image/*")
        return options
    }

    static func breakOff(coding: String? = nil, _ download: (FerrySession) async throws -> FerryResponse<URL>)
        async throws -> FerryResumeData
    {
        let transport = CannedTransport { _ in
            let chunks = AsyncThrowingStream<Data, any Error> {
                $0.yield(bytes.prefix(2500))
                $0.finish(throwing: FerryError(.truncatedBody, "The body broke off"))
            }
            var headers = headers
            headers["Content-Encoding"] = coding
            return (200, headers, .stream(chunks, length: 3000))
        }
        let error = await #expect(throws: FerryError.self) { try await download(transport.session()) }
        return try #require(error?.resumeData)
    }

    /// Answers only a request that builds on the bytes held, some of which it may ask for again.
    static var sessionForTheRest: FerrySession {
        CannedTransport { request in
            let start = try #require(request.headers["Range"].flatMap { Int($0.dropFirst(6).dropLast()) })
            #expect((1000...2500).contains(start) && request.headers["If-Range"] == "\"one\"")
            var headers: FerryHeaders = ["ETag": "\"one\"", "Content-Type": "image/png"]
            headers["Content-Range"] = "bytes \(start)-2999/3000"
            return (206, headers, .data(Data(bytes[start...])))
        }.session()
    }
}
