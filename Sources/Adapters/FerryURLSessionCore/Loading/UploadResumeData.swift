import Ferry
import Foundation

/// The state needed to resume an upload. Callers receive it as JSON.
struct UploadResumeData: Codable, Sendable {
    private static let currentVersion: Int = 1
    private static let maximumSize: Int = 1 << 20

    private var version: Int = Self.currentVersion
    private let request: StoredRequest
    private let method: String
    let upload: FerryUploadResumeData

    init?(_ upload: FerryUploadResumeData, request: URLRequest?) {
        guard let request, let stored = StoredRequest(request) else { return nil }
        self.request = stored
        self.upload = upload
        method = request.httpMethod ?? "POST"
    }

    init?(_ data: Data) {
        guard data.count <= Self.maximumSize, let decoded = try? JSONDecoder().decode(Self.self, from: data),
            decoded.version == Self.currentVersion
        else { return nil }
        self = decoded
    }

    var encoded: Data? { try? JSONEncoder().encode(self) }

    var originalRequest: URLRequest {
        var original: URLRequest = request.request
        original.httpMethod = method
        return original
    }
}
