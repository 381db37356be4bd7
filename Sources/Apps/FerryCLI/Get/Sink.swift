import Ferry
import FoundationEssentials
import Glibc
import Synchronization

/// An open destination: a stream, or a staged file that is moved into place only on `commit()`.
final class Sink: Sendable {
    /// Nil for a stream.
    let path: String?
    private let output: Output
    private let staged: StagedFile?
    /// A file that is continued in place.
    private let appended: OpenFile?
    private let replaces: Bool
    private let refusesBinary: Bool
    private let hasWritten = Atomic<Bool>(false)
    private let isRecording = Atomic<Bool>(false)

    init(_ output: Output, refusesBinary: Bool = false) {
        self.output = output
        self.refusesBinary = refusesBinary
        path = nil
        staged = nil
        appended = nil
        replaces = true
    }

    /// Opens a file to write at its end, provided that it still has this size and no other run is continuing it.
    init(appendingTo path: String, size: Int64) throws {
        let descriptor: Int32 = retryingInterrupts { open(path, O_WRONLY | O_CLOEXEC) }
        guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "write", path) }
        let file = OpenFile(descriptor: descriptor, path: path)
        // Not O_APPEND, with which the bytes of another writer would push these to the wrong place.
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK, lseek(descriptor, 0, SEEK_END) == size
        else {
            throw FerryError(.destinationBusy, "Another program is writing to \(path.quoted)")
        }
        self.path = path
        output = Output(descriptor: descriptor, name: path.quoted)
        staged = nil
        appended = file
        replaces = true
        refusesBinary = false
    }

    convenience init(path: String) throws { try self.init(path: path, replaces: true) }

    /// - Parameter replaces: If false, committing fails where the file exists.
    convenience init(path: String, replaces: Bool) throws {
        // These may lead to a file that the shell holds open, which must not be replaced under it.
        switch path {
        case "-", "/dev/stdout", "/dev/fd/1": self.init(.standard)
        case "/dev/stderr", "/dev/fd/2": self.init(.error)
        default:
            if let descriptor = Self.inheritedDescriptor(at: path) {
                self.init(Output(descriptor: descriptor, name: path.quoted))
            } else {
                self.init(try StagedFile(destination: path), replaces: replaces)
            }
        }
    }

    /// The descriptor that `path` names, if it was inherited from the parent process. Ferry's own are all
    /// close-on-exec.
    private static func inheritedDescriptor(at path: String) -> Int32? {
        guard let folder = ["/dev/fd/", "/proc/self/fd/"].first(where: path.hasPrefix),
            let descriptor = Int32(path.dropFirst(folder.count))
        else { return nil }
        return fcntl(descriptor, F_GETFD) == 0 ? descriptor : nil
    }

    private init(_ staged: StagedFile, replaces: Bool) {
        self.staged = staged
        self.replaces = replaces
        path = staged.file.path
        output = Output(descriptor: staged.file.descriptor, name: staged.file.path.quoted)
        appended = nil
        refusesBinary = false
    }

    /// A file's name, for its progress bar.
    var name: String? { path?.split(separator: "/").last.map(String.init) }
    /// The path of a regular file that Ferry has opened by name.
    var filePath: String? { output.isRegularFile ? path : nil }

    var isTerminal: Bool { output.isTerminal }

    func write(_ data: Data) throws {
        guard !refusesBinary || !data.contains(0) else {
            throw Failure(
                "The content is binary, and could garble the terminal",
                advice: "Save it with '-o FILE', or insist with '-o -'", status: .cannotWrite)
        }
        hasWritten.store(true, ordering: .relaxed)
        try output.write(data)
        try output.flush()
        if isRecording.load(ordering: .relaxed) { try staged?.commit(replacing: replaces) }
    }

    func limitWaiting(to limit: Duration?) { output.limitWaiting(to: limit) }

    /// Moves the file into place at the next write, and keeps appending to it there. An endless stream never completes,
    /// and what has been received cannot be loaded again.
    func startRecording() { isRecording.store(true, ordering: .relaxed) }

    /// Whether everything written so far can be discarded.
    var canRewind: Bool {
        guard hasWritten.load(ordering: .relaxed) else { return true }
        guard let staged, !isRecording.load(ordering: .relaxed) else { return false }
        return output.isRegularFile || staged.file.path == "/dev/null"
    }

    /// Discards everything written so far. Call it only if ``canRewind``.
    func rewind() throws {
        guard hasWritten.exchange(false, ordering: .relaxed), let file = staged?.file, output.isRegularFile else {
            return
        }
        guard ftruncate(file.descriptor, 0) == 0, lseek(file.descriptor, 0, SEEK_SET) == 0 else {
            throw FerryError.file(.cannotWriteFile, "write", file.path)
        }
    }

    /// - Parameter modified: The time to give a regular file.
    func commit(modified: Date? = nil) throws {
        if let modified, output.isRegularFile { (staged?.file ?? appended)?.setModificationDate(modified) }
        try appended?.sync()
        if isRecording.load(ordering: .relaxed), output.isRegularFile { try staged?.file.sync() }
        try staged?.commit(replacing: replaces)
    }

    /// Removes what was written, unless it has been committed or appended.
    func discard() {
        staged?.discard()
        if let appended { flock(appended.descriptor, LOCK_UN) }
    }
}
