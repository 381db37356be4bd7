import FerryCore
import FerryPlatform

/// A regular file that is open for an upload, and the version that it had then.
final class UploadFile: Sendable {
    let url: URL
    let handle: OpenFile
    let version: FileVersion

    private init?(_ url: URL) throws {
        let path: String = try url.filePath(or: .cannotReadFile)
        // Opening a pipe would block until it has a writer, and closing it again would leave that writer without a
        // reader.
        guard fileStatus(at: path, followingLinks: true)?.isRegular != false else { return nil }
        let handle = try OpenFile(reading: path)
        guard try handle.knownLength() != nil, let status = handle.status else { return nil }
        self.url = url
        self.handle = handle
        version = FileVersion(status)
    }

    /// Returns once any further write would change the file's version. Nil for anything but a regular file.
    static func open(_ url: URL, for load: LoadControl) async throws -> UploadFile? {
        let file: UploadFile? = try await BlockingPool.disk.runAbandonably(for: load) { try UploadFile(url) }
        if let wait = file?.version.timeUntilSettled(at: Date()) {
            try await load.interruptibly { try await Task.sleep(for: wait) }
        }
        return file
    }

    static func require(_ url: URL, for load: LoadControl) async throws -> UploadFile {
        guard let file = try await open(url, for: load) else {
            let path: String = url.path(percentEncoded: false).quoted
            throw FerryError(.cannotReadFile, "Cannot resume an upload of \(path): it is not a regular file")
        }
        return file
    }

    var length: Int64 { version.size }

    var changeFailure: FerryError {
        FerryError(.fileChanged, "The file \(handle.path.quoted) keeps changing while it is uploaded")
    }

    /// Throws `fileChanged` unless everything read so far comes from one version of the file.
    func checkUnchanged() async throws {
        guard try await BlockingPool.disk.runAbandonably({ self.isUnchanged }) else { throw changeFailure }
    }

    private var isUnchanged: Bool {
        guard let status = handle.status else { return false }
        let present = FileVersion(status)
        // A temporary file is often deleted as soon as its upload has begun, and can still be read.
        return present == version
            || (status.st_nlink == 0 && present.hasSameSizeAndModificationTime(as: version)
                && fileStatus(at: handle.path) == nil)
    }
}
