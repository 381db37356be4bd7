import FerryPlatform
import Synchronization

/// A file that has not been opened yet.
final class FileBody: BodyProvider {
    let url: URL
    /// Reopening a pipe yields only the remaining bytes, which must not be mistaken for the whole body.
    private let isDrained = Atomic<Bool>(false)

    init(url: URL) { self.url = url }

    var isReplayable: Bool { !isDrained.load(ordering: .relaxed) }
    var fileURL: URL? { url }

    func open() async throws -> any BodyReader {
        let (file, length) = try await openFile()
        return FileReader(file: file, range: length.map { 0..<$0 })
    }

    func prepare() async throws -> FerryBody? {
        let (file, length) = try await openFile()
        if let length { return .region(0..<length, of: file) }
        return FerryBody(provider: OneShotBody { FileReader(file: file, range: nil) }, length: nil)
    }

    private func openFile() async throws -> (OpenFile, length: Int64?) {
        guard isReplayable else { throw FerryError.bodyAlreadyRead }
        return try await BlockingPool.disk.runAbandonably { [self] in
            let file = try OpenFile(reading: try url.filePath(or: .cannotReadFile))
            if !file.isSeekable { isDrained.store(true, ordering: .relaxed) }
            return (file, try file.knownLength())
        }
    }
}

/// A range of a file that has not been opened yet.
final class FileRangeBody: BodyProvider {
    private let url: URL
    private let range: Range<Int64>

    init(url: URL, range: Range<Int64>) {
        self.url = url
        self.range = range
    }

    var isReplayable: Bool { true }

    func open() async throws -> any BodyReader { FileReader(file: try await openFile(), range: range) }

    func prepare() async throws -> FerryBody? { .region(range, of: try await openFile()) }

    private func openFile() async throws -> OpenFile {
        try await BlockingPool.disk.runAbandonably { [url, range] in
            let path: String = try url.filePath(or: .cannotReadFile)
            // Opening a pipe would wait for its writer.
            guard fileStatus(at: path, followingLinks: true)?.isRegular != false else {
                throw FerryError(.cannotReadFile, "Cannot read a range of \(path.quoted): it is not a regular file")
            }
            let file = try OpenFile(reading: path)
            let length: Int64 = try file.knownLength() ?? 0
            guard range.lowerBound >= 0, range.upperBound <= length else {
                throw FerryError(
                    .bodyLengthMismatch, "The range \(range) is not within the \(length) bytes of \(path.quoted)")
            }
            return file
        }
    }
}

extension FerryBody {
    /// The file, if the body is one whole file.
    package var fileURL: URL? {
        guard case .provider(let provider) = storage else { return nil }
        return provider.fileURL
    }

    /// Whether the body is a file, or a range of one.
    package var isFile: Bool {
        guard case .provider(let provider) = storage else { return false }
        return provider.fileURL != nil || provider is FileRangeBody
    }

    /// Part of a file that is already open.
    package static func region(_ range: Range<Int64>, of file: OpenFile) -> FerryBody {
        let provider: RestartableBody = RestartableBody { FileReader(file: file, range: range) }
        return FerryBody(provider: provider, length: range.upperBound - range.lowerBound)
    }
}

/// Reads a range of a file, or a pipe or device to its end.
private final class FileReader: BodyReader {
    private static let chunkSize: Int64 = 512 << 10

    private let file: OpenFile
    private var range: Range<Int64>?

    init(file: OpenFile, range: Range<Int64>?) {
        self.file = file
        self.range = range
    }

    func read() async throws -> Data? {
        if range?.isEmpty == true { return nil }
        let count = Int(range.map { min($0.upperBound - $0.lowerBound, Self.chunkSize) } ?? 64 << 10)
        let chunk: Data = try await BlockingPool.disk.runAbandonably { [file, range] in
            try file.read(upTo: count, at: range?.lowerBound)
        }
        guard let range else { return chunk.isEmpty ? nil : chunk }
        guard !chunk.isEmpty else {
            throw FerryError(.bodyLengthMismatch, "The file \(file.path.quoted) shrank while it was read")
        }
        self.range = (range.lowerBound + Int64(chunk.count))..<range.upperBound
        return chunk
    }
}
