import FerryClient
import FerryCore
import FerryPlatform

/// A reference to the partial file that an unfinished download left beside its destination.
///
/// ```swift
/// let resumeData = await task.cancelProducingResumeData()
/// try resumeData?.encoded().write(to: store)
/// // Later, in any process:
/// try await session.download(resuming: try FerryResumeData(encoded: Data(contentsOf: store)))
/// ```
///
/// It holds no header, user, password or query, since any of them may be a credential. The bytes stay on the disk
/// until the download is finished or ``discard()`` is called.
public struct FerryResumeData: Hashable, Sendable, Codable {
    private struct Stored: Hashable, Codable {
        var version: Int = 1
        let place: DownloadPlace
        let ticket: DownloadTicket
        let bytesReceived: Int64
        let bytesExpected: Int64?
    }

    private struct Header: Decodable {
        let version: Int
    }

    private let stored: Stored

    init?(place: DownloadPlace, record: JournalRecord) {
        guard record.byteCount > 0 else { return nil }
        stored = Stored(
            place: place, ticket: record.ticket, bytesReceived: record.byteCount, bytesExpected: record.file.length)
    }

    /// Decodes the result of ``encoded()``.
    ///
    /// - Throws: `invalidResumeData` if it is damaged, or from a newer version of Ferry.
    public init(encoded data: Data) throws {
        do {
            self = try JSONDecoder().decode(Self.self, from: data)
        } catch {
            throw error as? FerryError ?? FerryError(.invalidResumeData, "The resume data is damaged", cause: error)
        }
    }

    /// Reads resume data that is part of a larger value.
    public init(from decoder: any Decoder) throws {
        guard try Header(from: decoder).version == 1 else {
            throw FerryError(.invalidResumeData, "The resume data is from a newer version of Ferry")
        }
        stored = try Stored(from: decoder)
        guard stored.place.isWellFormed else { throw FerryError(.invalidResumeData, "The resume data is damaged") }
    }

    /// Finds the resume data of a resumable download to `destination`, such as one that was cancelled or killed.
    public static func find(at destination: URL) async throws -> FerryResumeData? {
        try await find(DownloadPlace(file: destination, isResumable: true))
    }

    /// Finds the resume data of a resumable download of `url` into `folder`.
    public static func find(for url: URL, in folder: URL) async throws -> FerryResumeData? {
        try await find(DownloadPlace(folder: folder, source: url.sourceFingerprint, isResumable: true))
    }

    /// Finds the resume data of a download to `destination`, but only if that download was of `url`.
    package static func find(for url: URL, at destination: URL) async throws -> FerryResumeData? {
        try await find(DownloadPlace(file: destination, isResumable: true), source: url.sourceFingerprint)
    }

    /// The file that is being downloaded, or the folder that it goes into.
    public var destination: URL {
        URL(filePath: place.path, directoryHint: place.isFolder ? .isDirectory : .notDirectory)
    }

    /// The download's URL. Nil if it had a user or a query: then resuming needs a request.
    public var url: URL? { ticket.url.flatMap { URL(string: $0) } }

    /// How many bytes were on the disk.
    public var bytesReceived: Int64 { stored.bytesReceived }

    /// The length of the whole file, where known.
    public var bytesExpected: Int64? { stored.bytesExpected }

    var place: DownloadPlace { stored.place }
    var ticket: DownloadTicket { stored.ticket }

    /// The resume data as JSON, to store.
    public func encoded() throws -> Data { try JSONEncoder().encode(self) }

    /// Writes resume data as part of a larger value.
    public func encode(to encoder: any Encoder) throws { try stored.encode(to: encoder) }

    /// Removes the bytes from the disk, if they are still there. The destination is not touched.
    ///
    /// - Throws: `destinationBusy` if a download is using them.
    public func discard() async throws {
        try await BlockingPool.disk.run { try PartialFile.discard(at: try DownloadSite(place), id: ticket.id) }
    }

    private static func find(_ place: DownloadPlace, source: String? = nil) async throws -> FerryResumeData? {
        try await BlockingPool.disk.runAbandonably {
            let record: JournalRecord? = try Journal(existingAt: try DownloadSite(place).journalPath)?.read()
            guard let record, record.source == source ?? record.source else { return nil }
            return FerryResumeData(place: place, record: record)
        }
    }
}

extension FerryError {
    /// The resume data of a failed resumable download. It is nil if no bytes arrived, or if there is no validator or
    /// digest to identify the file.
    public var resumeData: FerryResumeData? { attachments[FerryResumeData.self] }
}

extension FerryTask where Success == FerryResponse<URL> {
    /// The resume data of a resumable download, once the task has failed or been cancelled.
    public var resumeData: FerryResumeData? { entry.load.withAttachments { $0[FerryResumeData.self] } }

    /// Cancels the download, keeps its bytes even if it was not made resumable, and waits for it to end.
    ///
    /// - Returns: Nil if it had already succeeded, or there is nothing that could be resumed.
    public func cancelProducingResumeData() async -> FerryResumeData? {
        entry.load.keepsPartialResult = true
        cancel()
        _ = try? await value
        return resumeData
    }
}
