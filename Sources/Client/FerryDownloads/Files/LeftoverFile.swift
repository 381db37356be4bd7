import FerryClient
import FerryCore
import FerryPlatform

/// A hidden partial file that Ferry has made, with its journal if it has one. Its calls block.
package struct LeftoverFile: Sendable {
    package enum State: String, Sendable {
        /// A process is writing to it.
        case running
        /// A transfer queue will resume it.
        case queued
        /// Running the download again would resume it.
        case resumable
        /// It cannot be resumed.
        case abandoned
    }

    private static let prefix: String = ".ferry-"

    package let path: String
    /// The space that it takes on the disk. A file that was loaded in several ranges has holes.
    package let size: Int64
    package let state: State
    private let journalPath: String
    private let record: JournalRecord?

    /// The name that the server gave the file, and the URL if that holds no secret.
    package var name: String? { record?.file.name }
    package var url: String? { record?.ticket.url }

    /// The files directly in `folder`, by name. Those of another user or of a newer Ferry are left out.
    package static func all(in folder: String) throws -> [LeftoverFile] {
        guard let handle = opendir(folder) else { throw FerryError.file(.cannotReadFile, "open", folder) }
        closedir(handle)
        let stems: [Substring] = try FileManager.default.contentsOfDirectory(atPath: folder).compactMap(stem(of:))
        let start: String = folder.hasSuffix("/") ? folder : folder + "/"
        return Set(stems).sorted().compactMap { try? LeftoverFile(stem: start + $0) }
    }

    private init?(stem: String) throws {
        path = stem + ".part"
        journalPath = stem + ".journal"
        let journal: Journal? = try Journal(existingAt: journalPath)
        let part: OpenFile? = try OpenFile.leftover(at: path, reportedAs: path)
        guard journal?.isRecognized ?? (part != nil) else { return nil }
        record = try journal?.read()
        size = part?.status.map { min(Int64($0.st_size), Int64($0.st_blocks) * 512) } ?? 0

        if let part, flock(part.descriptor, LOCK_SH | LOCK_NB) != 0 {
            state = .running
        } else if part == nil || record == nil {
            state = .abandoned
        } else {
            state = record?.queue.flatMap { fileStatus(at: $0) } == nil ? .resumable : .queued
        }
    }

    /// Removes the file and its journal. Returns false, and leaves both, if a download or a queue is using them.
    package func remove() throws -> Bool {
        guard state != .running, state != .queued else { return false }
        // A journal is written only under the partial file's lock. If that file is missing, create it to take the lock.
        guard
            let part = try OpenFile.leftover(at: path, reportedAs: path)
                ?? .create(at: path, mode: 0o600, reportedAs: path)
        else { return false }
        return try withExtendedLifetime(part) {
            guard flock(part.descriptor, LOCK_EX | LOCK_NB) == 0, part.isAt(path),
                try Journal(existingAt: journalPath)?.read()?.queue == record?.queue
            else { return false }
            for name in [journalPath, path] where unlink(name) != 0 && errno != ENOENT {
                throw FerryError.file(.cannotWriteFile, "remove", name)
            }
            return true
        }
    }

    package func isOfDownload(to destination: URL) -> Bool {
        guard let site = try? DownloadSite(DownloadPlace(file: destination, isResumable: true)) else { return false }
        return fileStatus(at: site.partPath)?.isOfFile(at: path) == true
    }

    /// - Parameter url: The URL without its query. The partial file's name depends on the query, so a file whose own
    ///   URL was not stored may belong to any download into the folder.
    package func mayBeOfDownload(of url: URL, into folder: URL) -> Bool {
        guard let record, record.ticket.url ?? url.absoluteString == url.absoluteString,
            let site = try? DownloadSite(DownloadPlace(folder: folder, source: record.source, isResumable: true))
        else { return false }
        return fileStatus(at: site.partPath)?.isOfFile(at: path) == true
    }

    /// The name without its extension, if it is one that a download or a `StagedFile` makes.
    private static func stem(of name: String) -> Substring? {
        guard name.hasPrefix(prefix), let dot = name.lastIndex(of: "."), dot > name.startIndex else { return nil }
        let key: Substring = name[..<dot].dropFirst(prefix.count)
        let isOfDownload: Bool = key.utf8.count == 32 && key.utf8.allSatisfy { $0.hexValue != nil }
        // A staged file has a random 64-bit number in base 36.
        let isStaged: Bool = key.count > 10 && UInt64(key, radix: 36).map { String($0, radix: 36) == key } == true
        let isOurs: Bool =
            name[dot...] == ".part" ? isOfDownload || isStaged : name[dot...] == ".journal" && isOfDownload
        return isOurs ? name[..<dot] : nil
    }
}
