import Ferry
import Glibc

/// An exclusive lock that the kernel frees when its holder dies. Its calls block.
///
/// It is an open file description lock, so it also excludes other opens of the file in the same process, and can be
/// tested without being taken.
final class FileLock: Sendable {
    /// `F_OFD_GETLK` and `F_OFD_SETLK`.
    private static let (test, set): (Int32, Int32) = (36, 37)

    private let file: OpenFile

    /// Nil if the lock is already held.
    init?(_ path: String) throws(FerryError) {
        file = try OpenFile(privateAt: path)
        guard Self.control(file, Self.set, F_WRLCK) == nil else { return }
        guard errno == EAGAIN || errno == EACCES else { throw .file(.cannotWriteFile, "lock", path) }
        return nil
    }

    deinit { release() }

    static func isHeld(_ path: String) -> Bool {
        (try? OpenFile(reading: path)).flatMap { control($0, test, F_WRLCK) } == F_WRLCK
    }

    /// Unlocks explicitly. Closing is not enough, because a child process that is being spawned shares the open file.
    func release() { _ = Self.control(file, Self.set, F_UNLCK) }

    private static func control(_ file: OpenFile, _ command: Int32, _ type: Int32) -> Int32? {
        var range: flock = flock()
        range.l_type = Int16(type)
        return fcntl(file.descriptor, command, &range) == 0 ? Int32(range.l_type) : nil
    }
}
