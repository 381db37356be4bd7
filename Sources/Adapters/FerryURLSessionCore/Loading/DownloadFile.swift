import Ferry
import Foundation

/// A download's file in the temporary folder, which only this user can read. Its calls block.
struct DownloadFile: Sendable {
    private static let prefix: String = "FerryDownload-"
    private static let partialSuffix: String = ".part"
    /// How long a partial download is kept if its resume data is never used.
    private static let lifetime: TimeInterval = 7 * 86_400

    private static var folder: URL { FileManager.default.temporaryDirectory }

    let name: String
    private let file: OpenFile

    init() throws(FerryError) {
        name = Self.makeName()
        let path: String = Self.folder.appending(path: name).path
        let descriptor: Int32 = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "write", path) }
        file = OpenFile(descriptor: descriptor, path: path)
    }

    /// Takes over the first `length` bytes of an earlier download's file. Nil if they are gone.
    ///
    /// The file is renamed, so that two tasks with the same resume data cannot both write to it.
    init?(claiming earlier: String, length: Int64) {
        name = Self.makeName()
        let path: String = Self.folder.appending(path: name).path
        let earlierPath: String = Self.folder.appending(path: earlier).path
        guard Self.isPartial(earlier), Self.isOwn(earlierPath), rename(earlierPath, path) == 0 else { return nil }
        let descriptor: Int32 = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)
        guard descriptor >= 0 else { return nil }
        file = OpenFile(descriptor: descriptor, path: path)
        guard Int64(file.status?.st_size ?? 0) >= length, ftruncate(descriptor, off_t(length)) == 0 else {
            discard()
            return nil
        }
    }

    func write(_ data: Data, at offset: Int64) throws { try file.write(data, at: offset) }

    func empty() throws {
        guard ftruncate(file.descriptor, 0) == 0 else { throw FerryError.file(.cannotWriteFile, "write", file.path) }
    }

    /// Renames the completed file, so that ``removeExpired()`` does not delete it.
    func finish() throws -> URL {
        let path: String = file.path.dropLast(Self.partialSuffix.count) + ".tmp"
        guard rename(file.path, path) == 0 else { throw FerryError.file(.cannotWriteFile, "write", path) }
        return URL(filePath: path)
    }

    func discard() { unlink(file.path) }

    /// Removes expired partial downloads. A program that ignores resume data would otherwise fill the disk.
    static func removeExpired() {
        for name in (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? [] where isPartial(name) {
            let path: String = folder.appending(path: name).path
            guard isOwn(path), let changed = fileStatus(at: path)?.modificationTime.tv_sec else { continue }
            if Date().timeIntervalSince1970 - Double(changed) > lifetime { unlink(path) }
        }
    }

    private static func makeName() -> String { prefix + randomFingerprint() + partialSuffix }

    /// Whether `name` is a partial download's. Resume data is untrusted, and must not refer to any other file.
    private static func isPartial(_ name: String) -> Bool {
        name.hasPrefix(prefix) && name.hasSuffix(partialSuffix)
            && name.utf8.allSatisfy { $0.isLetter || $0.isDigit || "-.".utf8.contains($0) }
    }

    private static func isOwn(_ path: String) -> Bool {
        fileStatus(at: path).map { $0.isRegular && $0.st_uid == geteuid() } == true
    }
}
