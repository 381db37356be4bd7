import Ferry
import Glibc

extension OpenFile {
    /// Opens or creates a file that only its owner can access.
    convenience init(privateAt path: String) throws(FerryError) {
        let descriptor: Int32 = retryingInterrupts { open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0o600) }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "write", path) }
        self.init(descriptor: descriptor, path: path)
    }
}
