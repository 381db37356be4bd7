import Ferry
import FoundationEssentials
import Glibc
import Synchronization

/// An open destination: a stream, or a file that takes its place only on `commit()`.
final class Sink: Sendable {
    /// A file's name, for its progress bar.
    let name: String?
    private let output: Output
    private let staged: StagedFile?
    private let refusesBinary: Bool
    private let hasWritten = Atomic<Bool>(false)
    private let isRecording = Atomic<Bool>(false)

    init(_ output: Output, refusesBinary: Bool = false) {
        (self.output, self.refusesBinary, name, staged) = (output, refusesBinary, nil, nil)
    }

    convenience init(path: String) throws {
        // These may lead to a file that the shell holds open, which must not be replaced under it.
        switch path {
        case "-", "/dev/stdout", "/dev/fd/1": self.init(.standard)
        case "/dev/stderr", "/dev/fd/2": self.init(.error)
        default:
            if let descriptor = Self.inheritedDescriptor(at: path) {
                self.init(Output(descriptor: descriptor, name: path.quoted))
            } else {
                self.init(try StagedFile(destination: path))
            }
        }
    }

    /// The descriptor that `path` names, if the caller passed it on. Ferry's own are all closed on exec.
    private static func inheritedDescriptor(at path: String) -> Int32? {
        guard let folder = ["/dev/fd/", "/proc/self/fd/"].first(where: path.hasPrefix),
            let descriptor = Int32(path.dropFirst(folder.count))
        else { return nil }
        return fcntl(descriptor, F_GETFD) == 0 ? descriptor : nil
    }

    private init(_ staged: StagedFile) {
        let path: String = staged.file.path
        output = Output(descriptor: staged.file.descriptor, name: path.quoted)
        (self.staged, name, refusesBinary) = (staged, path.split(separator: "/").last.map(String.init), false)
    }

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
        if isRecording.load(ordering: .relaxed) { try staged?.commit() }
    }

    func limitWaiting(to limit: Duration?) { output.limitWaiting(to: limit) }

    /// Makes the file take its place at the next write and grow there. An endless stream is never whole, and what
    /// has come of it cannot be loaded again.
    func startRecording() { isRecording.store(true, ordering: .relaxed) }

    /// Whether all that was written can be taken back.
    var canRewind: Bool {
        guard hasWritten.load(ordering: .relaxed) else { return true }
        guard let staged, !isRecording.load(ordering: .relaxed) else { return false }
        return output.isRegularFile || staged.file.path == "/dev/null"
    }

    /// Takes back all that was written. Call it only if ``canRewind``.
    func rewind() throws {
        guard hasWritten.exchange(false, ordering: .relaxed), let file = staged?.file, output.isRegularFile else {
            return
        }
        guard ftruncate(file.descriptor, 0) == 0, lseek(file.descriptor, 0, SEEK_SET) == 0 else {
            throw FerryError.file(.cannotWriteFile, "write", file.path)
        }
    }

    func commit() throws {
        if isRecording.load(ordering: .relaxed), output.isRegularFile { try staged?.file.sync() }
        try staged?.commit()
    }

    /// Removes what was written, unless it has been committed.
    func discard() { staged?.discard() }
}
