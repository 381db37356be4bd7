import FerryCore
import FerryDownloads
import FerryPlatform
import Synchronization

/// The file that persists one upload's resume data. It exists only while the server has an upload.
///
/// Each change is appended as a line and synced, and the last complete line wins. The file is locked while it is open.
package final class UploadJournal: Sendable {
    private struct State {
        var file: OpenFile?
        var resumeData: FerryUploadResumeData?
    }

    private static let suffix: String = ".upload"
    /// How long a journal is kept. By then the server has long since dropped the upload.
    private static let retention: TimeInterval = 30 * 86_400

    private let folder: String
    private let path: String
    private let state = Mutex(State())

    private init(key: String, in folder: String) throws {
        self.folder = folder
        path = "\(folder)/\(key)\(Self.suffix)"
        while fileStatus(at: path) != nil, let file = try OpenFile.leftover(at: path, reportedAs: path) {
            try Self.lock(file)
            // Its last holder may have removed it meanwhile.
            guard file.isAt(path) else { continue }
            let resumeData: FerryUploadResumeData? = try Self.lastEntry(in: file)
            state.withLock { $0 = State(file: file, resumeData: resumeData) }
            return
        }
    }

    /// - Throws: `destinationBusy` if another run of the same upload has it open.
    package static func open(for job: UploadJob, in folder: URL) async throws -> UploadJournal {
        let key: String = job.key
        return try await BlockingPool.disk.run {
            try UploadJournal(key: key, in: try folder.filePath(or: .cannotWriteFile))
        }
    }

    package var resumeData: FerryUploadResumeData? { state.withLock { $0.resumeData } }

    /// Its calls must not overlap.
    package func save(_ resumeData: FerryUploadResumeData?) async throws {
        guard let resumeData else { return await remove() }
        state.withLock { $0.resumeData = resumeData }
        // Each line starts with a newline, which terminates any line that a crash left incomplete.
        let line: Data = Data("\n".utf8) + (try resumeData.encoded())
        try await BlockingPool.disk.run { [self] in
            let file: OpenFile = try state.withLock { $0.file } ?? create()
            try file.write(line, at: try file.knownLength())
            try file.sync()
        }
    }

    package func remove() async {
        guard let file = state.withLock({ exchange(&$0, with: State()).file }) else { return }
        _ = try? await BlockingPool.disk.run { [path] in if file.isAt(path) { unlink(path) } }
    }

    /// Releases the lock.
    package func close() { state.withLock { $0.file = nil } }

    private func create() throws -> OpenFile {
        guard makePrivateFolders(at: folder) else { throw FerryError.file(.cannotWriteFile, "make", folder) }
        guard let file = try OpenFile.create(at: path, mode: 0o600, reportedAs: path) else { throw Self.busy }
        try Self.lock(file)
        state.withLock { $0.file = file }
        try? OpenFile(reading: folder).sync()
        removeExpired()
        return file
    }

    private func removeExpired() {
        let limit: TimeInterval = Date().timeIntervalSince1970 - Self.retention
        for name in (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? [] {
            let key: Substring = name.dropLast(Self.suffix.count)
            let path: String = "\(folder)/\(name)"
            guard name.hasSuffix(Self.suffix), key.utf8.count == 32, key.utf8.allSatisfy({ $0.hexValue != nil }),
                let status = fileStatus(at: path), TimeInterval(status.modificationTime.tv_sec) < limit,
                let file = try? OpenFile.leftover(at: path, reportedAs: path), (try? file.lock(within: .zero)) != nil,
                (try? Self.lastEntry(in: file)) != nil || status.st_size == 0
            else { continue }
            if file.isAt(path) { unlink(path) }
        }
    }

    private static var busy: FerryError { FerryError(.destinationBusy, "Another run of the same upload is under way") }

    /// Waits briefly, because a process that was just killed may still hold the lock.
    private static func lock(_ file: OpenFile) throws {
        do { try file.lock(within: .milliseconds(500)) } catch { throw error.errno == EWOULDBLOCK ? busy : error }
    }

    private static func lastEntry(in file: OpenFile) throws -> FerryUploadResumeData? {
        let count: Int = 2 * FerryUploadResumeData.maximumSize
        let tail: Data = try file.read(upTo: count, at: max(0, (try file.knownLength() ?? 0) - Int64(count)))
        for line in tail.split(separator: UInt8(ascii: "\n")).suffix(16).reversed() {
            if let resumeData = try FerryUploadResumeData.decodeUnlessDamaged(Data(line)) { return resumeData }
        }
        return nil
    }
}
