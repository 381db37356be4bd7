import FerryBenchSupport

/// A file one byte at a time.
struct FileBytes: AsyncSequence, AsyncIteratorProtocol {
    private let file: FileChunks
    private var rest: IndexingIterator<[UInt8]> = [].makeIterator()

    init(_ path: String) throws { file = try FileChunks(path) }

    func makeAsyncIterator() -> FileBytes { self }

    mutating func next(isolation actor: isolated (any Actor)?) async throws -> UInt8? {
        if let byte = rest.next() { return byte }
        rest = (try file.readChunk() ?? []).makeIterator()
        return rest.next()
    }
}
