import FerryClient
import FerryCore
import FerryDownloads
import FerryPlatform

/// The state needed to resume an upload that a server has partly received.
///
/// ```swift
/// let task = session.uploadTask(for: request, fromFile: file)
/// task.resume()
/// guard let stored = try await task.cancelProducingResumeData()?.encoded() else { return }
/// // Later, in any process:
/// try await session.upload(resuming: try FerryUploadResumeData(encoded: stored), with: request)
/// ```
///
/// It holds no header, user, password or query of the request. It does hold the URL that the server gave the upload,
/// which on some servers is enough to write to it. It also names the file to send, so keep it private.
public struct FerryUploadResumeData: Hashable, Sendable, Codable {
    struct Stored: Hashable, Codable {
        var version: Int = 1
        let dialect: UploadDialect
        let location: UploadLocation
        let path: String
        let file: FileVersion
        /// The request's URL, unless the request had a query, a credential, headers or metadata.
        let url: String?
        let method: String?
        var offset: Int64 = 0
        /// Whether the last byte has been sent, and the server has not reported missing bytes since.
        var mayBeComplete: Bool = false

        fileprivate var isWellFormed: Bool {
            version == 1 && path.utf8.first == UInt8(ascii: "/") && !path.utf8.contains(0)
                && path.utf8.count <= Int(PATH_MAX) && offset >= 0 && offset <= file.size && location.isWellFormed
                && url.map(UploadLocation.isPlainHTTP) != false && method?.utf8.count ?? 0 <= 64
        }
    }

    private struct Header: Decodable {
        let version: Int
    }

    /// Larger than any resume data that Ferry writes.
    static let maximumSize: Int = 128 << 10

    var stored: Stored

    init(_ stored: Stored) { self.stored = stored }

    /// Decodes the result of ``encoded()``.
    ///
    /// - Throws: `invalidResumeData` if it is damaged, or from a newer version of Ferry.
    public init(encoded data: Data) throws {
        guard let decoded = try Self.decodeUnlessDamaged(data) else {
            throw FerryError(.invalidResumeData, "The resume data is damaged")
        }
        self = decoded
    }

    /// Reads resume data that is part of a larger value.
    public init(from decoder: any Decoder) throws {
        guard try Header(from: decoder).version <= 1 else {
            throw FerryError(.invalidResumeData, "The resume data is from a newer version of Ferry")
        }
        stored = try Stored(from: decoder)
        guard stored.isWellFormed else {
            throw DecodingError.dataCorrupted(
                .init(codingPath: decoder.codingPath, debugDescription: "The resume data is damaged"))
        }
    }

    /// The decoder's own error is left out, as it may quote the upload's URL.
    static func decodeUnlessDamaged(_ data: Data) throws -> Self? {
        do {
            return data.count <= maximumSize ? try JSONDecoder().decode(Self.self, from: data) : nil
        } catch let error where !(error is FerryError) {
            return nil
        }
    }

    /// The file that is being uploaded.
    public var file: URL { URL(filePath: stored.path, directoryHint: .notDirectory) }
    /// The request's URL. Nil if the request had a query, a credential, headers or metadata; pass the request again to
    /// resume.
    public var url: URL? { stored.url.flatMap { URL(string: $0) } }
    /// How many bytes the server had confirmed. It may have more, and is asked when the upload is resumed.
    public var bytesSent: Int64 { stored.offset }
    /// The length of the file.
    public var bytesExpected: Int64 { stored.file.size }

    /// The resume data as JSON, to store.
    public func encoded() throws -> Data { try JSONEncoder().encode(self) }

    /// Writes resume data as part of a larger value.
    public func encode(to encoder: any Encoder) throws { try stored.encode(to: encoder) }

    func request() throws(FerryError) -> FerryRequest {
        guard let url, let method = stored.method else {
            let message: String = "Resume data does not keep a query, a credential or headers; pass the request again"
            throw FerryError(.invalidResumeData, message)
        }
        return FerryRequest(url: url, method: FerryMethod(rawValue: method))
    }
}

extension FerryUploadResumeData: CustomStringConvertible, CustomReflectable {
    /// The file's name and the progress; never the upload's URL.
    public var description: String { "\(file.lastPathComponent.quoted), \(bytesSent) of \(bytesExpected) bytes" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}

extension FerryError {
    /// The resume data of the upload that failed with this error. Nil if the server holds nothing that can be resumed.
    public var uploadResumeData: FerryUploadResumeData? { attachments[FerryUploadResumeData.self] }
}

extension LoadControl {
    package var hasBegunUpload: Bool { withAttachments { $0.contains(UploadState.self) } }

    /// The latest resume data of this load's upload.
    package var uploadResumeData: FerryUploadResumeData? { withAttachments { $0[UploadState.self] }?.resumeData }
}

extension FerryTask where Success == FerryResponse<Data> {
    /// An upload's resume data. It is available once the server has offered to resume, until the task succeeds.
    public var resumeData: FerryUploadResumeData? { state == .succeeded ? nil : entry.load.uploadResumeData }

    /// Cancels an upload, and waits for it to end.
    ///
    /// - Returns: Nil if it had already succeeded, or the server holds nothing that can be resumed.
    public func cancelProducingResumeData() async -> FerryUploadResumeData? {
        cancel()
        _ = try? await value
        return resumeData
    }
}
