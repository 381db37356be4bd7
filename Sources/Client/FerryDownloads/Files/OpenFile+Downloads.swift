import FerryClient
import FerryCore
import FerryPlatform

extension OpenFile {
    /// Opens what an earlier transfer left; nil if there is nothing.
    ///
    /// Its name is predictable, so in a shared folder a link or another user's file may have been planted there.
    package static func leftover(at path: String, reportedAs name: String) throws(FerryError) -> OpenFile? {
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) }
        if descriptor < 0, errno == ENOENT { return nil }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "open", path) }
        let file = OpenFile(descriptor: descriptor, path: name)
        // Some file systems give every file to the owner of the mount.
        let folder: String = StagedFile.folder(of: path)
        guard let status = file.status, status.isRegular, status.st_nlink <= 1,
            status.st_uid == geteuid() || status.st_uid == fileStatus(at: folder, followingLinks: true)?.st_uid
        else { throw FerryError(.cannotWriteFile, "Cannot use \(path.quoted): it is a link, or another user's file") }
        return file
    }

    /// Makes a new file; nil if the name is taken.
    package static func create(at path: String, mode: mode_t, reportedAs name: String) throws(FerryError) -> OpenFile? {
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, mode) }
        if descriptor < 0, errno == EEXIST { return nil }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "write", name) }
        return OpenFile(descriptor: descriptor, path: name)
    }

    /// Reads `range` in pieces, until `body` returns false. Returns whether all of it was there and was accepted.
    func scan(_ range: Range<Int64>, _ body: (Data, Int64) throws -> Bool) throws -> Bool {
        var position: Int64 = range.lowerBound
        while position < range.upperBound {
            let data: Data = try read(upTo: Int(min(range.upperBound - position, 96 << 10)), at: position)
            guard !data.isEmpty, try body(data, position) else { return false }
            position += Int64(data.count)
        }
        return true
    }

    /// Sets the file's times to a whole second. A file system that refuses leaves them as they are.
    package func setModificationDate(_ date: Date) {
        let time = timespec(tv_sec: Int(date.timeIntervalSince1970), tv_nsec: 0)
        futimens(descriptor, [time, time])
    }
}
