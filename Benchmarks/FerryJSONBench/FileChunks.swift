import FoundationEssentials
import Glibc

/// A file in chunks of 64 KiB, as a socket would give them.
struct FileChunks: AsyncSequence, AsyncIteratorProtocol {
    private let descriptor: Int32

    init(_ path: String) throws {
        descriptor = open(path, O_RDONLY)
        guard descriptor >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }
    }

    func makeAsyncIterator() -> FileChunks { self }

    func next(isolation actor: isolated (any Actor)?) async throws -> [UInt8]? { try readChunk() }

    func readChunk() throws -> [UInt8]? {
        let chunk: [UInt8] = try Array(unsafeUninitializedCapacity: 64 << 10) { buffer, count in
            let result: Int = read(descriptor, buffer.baseAddress, 64 << 10)
            guard result >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }
            count = result
        }
        return chunk.isEmpty ? nil : chunk
    }
}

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
