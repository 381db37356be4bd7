import Ferry
import Foundation

/// The state needed to resume a download. Callers receive it as JSON.
struct ResumeData: Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
        case version, resource, validator, length, file, offset
    }

    private static let currentVersion: Int = 1

    private var version: Int = Self.currentVersion
    /// Its properties are encoded at the top level of the JSON, not nested.
    private var storedRequest: StoredRequest?
    /// A fingerprint of the path that responded, because a validator only distinguishes versions of the same resource.
    private let resource: String?
    let validator: String
    /// The length of the whole file.
    let length: Int64?
    /// The name of the ``DownloadFile``.
    var file: String = ""
    var offset: Int64 = 0

    /// Nil if the download cannot be resumed safely, for example because no validator identifies the file's version.
    init?(startOf reply: LoadDriver.Reply, task: URLSessionTask) {
        guard let response = reply.original, response.status == 200, !response.isContentDecoded,
            let request = task.originalRequest, request.httpMethod == "GET", let stored = StoredRequest(request),
            case let identity = FileIdentity(response), let validator = identity.validator
        else { return nil }
        storedRequest = stored
        self.validator = validator
        resource = identity.resource
        length = identity.length
    }

    init?(_ data: Data) {
        guard let decoded = try? JSONDecoder().decode(Self.self, from: data), decoded.version == Self.currentVersion,
            decoded.offset > 0, let stored = try? JSONDecoder().decode(StoredRequest.self, from: data)
        else { return nil }
        self = decoded
        storedRequest = stored
    }

    var encoded: Data? { try? JSONEncoder().encode(Flattened(data: self)) }
    var request: URLRequest? { storedRequest?.request }

    private struct Flattened: Encodable {
        let data: ResumeData

        func encode(to encoder: any Encoder) throws {
            try data.encode(to: encoder)
            try data.storedRequest?.encode(to: encoder)
        }
    }

    /// Whether `response` is exactly the rest of the same file.
    func isContinued(by response: FerryResponse<FerryBody>) -> Bool {
        guard response.status == 206, !response.isContentDecoded, let range = ContentRange(in: response.headers) else {
            return false
        }
        let identity = FileIdentity(response)
        return range.bytes?.lowerBound == offset && range.bytes?.upperBound == range.length
            && (length == nil || range.length == length)
            && identity.validator ?? validator == validator && identity.resource == resource
    }
}
