import Ferry
import FoundationEssentials
import Glibc

/// An open destination: a stream, or a file that takes its place only on `commit()`.
struct Sink: Sendable {
    /// A file's name, for its progress bar.
    let name: String?
    private let output: Output
    private let staged: StagedFile?
    private let refusesBinary: Bool

    init(_ output: Output, refusesBinary: Bool = false) {
        (self.output, self.refusesBinary, name, staged) = (output, refusesBinary, nil, nil)
    }

    init(path: String) throws {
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
        try output.write(data)
        try output.flush()
    }

    func commit() throws { try staged?.commit() }

    /// Removes what was written, unless it has been committed.
    func discard() { staged?.discard() }
}
