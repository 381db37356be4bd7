import FerryPlatform
import Synchronization

/// A file written beside its destination and renamed into place, so that the destination is never half written.
///
/// Its calls block. Dropping it before `commit()` removes what was written.
package final class StagedFile: Sendable {
    package let file: OpenFile
    private let destination: String
    private let temporaryPath: Mutex<String?>
    private let isDiscarded = Atomic<Bool>(false)

    /// - Parameter mode: The permissions; nil keeps those of the file being replaced, or else follows the umask.
    package init(destination path: String, mode: mode_t? = nil) throws(FerryError) {
        destination = Self.pathBehindLinks(path)
        var existing: stat = stat()
        let exists: Bool = stat(path, &existing) == 0
        if !exists, errno != ENOENT { throw .file(.cannotWriteFile, "write", path) }
        // A device or pipe such as /dev/null cannot be renamed over.
        let isStaged: Bool = !exists || existing.st_mode & S_IFMT == S_IFREG
        let name: String = ".ferry-\(String(UInt64.random(in: .min ... .max), radix: 36)).part"
        let target: String = isStaged ? Self.folder(of: destination) + name : path
        let permissions: mode_t? = mode ?? (exists ? existing.st_mode & 0o777 : nil)
        let flags: Int32 = O_WRONLY | O_CLOEXEC | O_NOCTTY | (isStaged ? O_CREAT | O_EXCL : 0)
        let descriptor: Int32 = retryingInterrupts { open(target, flags, permissions ?? 0o666) }
        guard descriptor >= 0 else { throw .file(.cannotWriteFile, "write", path) }
        // The lock tells `ferry partials` that the file is in use.
        if isStaged { flock(descriptor, LOCK_EX | LOCK_NB) }
        if isStaged, let permissions { fchmod(descriptor, permissions) }
        file = OpenFile(descriptor: descriptor, path: path)
        temporaryPath = Mutex(isStaged ? target : nil)
    }

    deinit { discard() }

    /// Syncs the file and puts it in the destination's place.
    ///
    /// - Parameter replacing: If false, it fails where the destination exists.
    package func commit(replacing: Bool = true) throws(FerryError) {
        guard let temporary = temporaryPath.withLock({ $0 }) else {
            guard isDiscarded.load(ordering: .relaxed) else { return }
            throw FerryError(.cannotWriteFile, "Cannot save \(file.path.quoted): its temporary file was discarded")
        }
        try file.sync()
        let result: Int32 =
            replacing ? rename(temporary, destination) : FileSystem.renameExclusively(temporary, to: destination)
        guard result == 0 else { throw .file(.cannotWriteFile, "replace", file.path) }
        flock(file.descriptor, LOCK_UN)
        temporaryPath.withLock { $0 = nil }
        // The file is whole and in place whether or not its folder can be synced.
        try? OpenFile(reading: Self.folder(of: destination)).sync()
    }

    package func discard() {
        temporaryPath.withLock { path in
            guard let temporary = path.take() else { return }
            isDiscarded.store(true, ordering: .relaxed)
            unlink(temporary)
        }
    }

    /// The file that a write to `path` would reach, which need not exist yet.
    package static func pathBehindLinks(_ path: String) -> String {
        guard access(path, F_OK) != 0 else {
            let resolved: UnsafeMutablePointer<CChar>? = realpath(path, nil)
            defer { free(resolved) }
            return resolved.map { String(cString: $0) } ?? path
        }
        var current: String = path
        var buffer: [CChar] = Array(repeating: 0, count: Int(PATH_MAX))
        // The kernel's own limit on a chain of links.
        for _ in 0..<40 {
            let count: Int = readlink(current, &buffer, Int(PATH_MAX))
            guard count > 0 else { break }
            let target: String = buffer.prefix(count).withUnsafeBytes { String(decoding: $0, as: UTF8.self) }
            current = target.utf8.first == UInt8(ascii: "/") ? target : folder(of: current) + target
        }
        return current
    }

    /// What stands before the file's name, ending in a slash.
    package static func folder(of path: String) -> String {
        path.utf8.lastIndex(of: UInt8(ascii: "/")).map { String(decoding: path.utf8[...$0], as: UTF8.self) } ?? "./"
    }
}
