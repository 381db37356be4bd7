import FoundationEssentials
import Glibc

/// A file in chunks, as a socket would give them. It stays open until the process ends.
public struct FileChunks: AsyncSequence, AsyncIteratorProtocol {
    private let descriptor: Int32
    private let size: Int

    /// Opens the file.
    public init(_ path: String, size: Int = 64 << 10) throws {
        self.size = size
        descriptor = open(path, O_RDONLY)
        guard descriptor >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }
    }

    /// Goes on from wherever the file has been read to.
    public func makeAsyncIterator() -> FileChunks { self }

    /// The next chunk, or nil at the end.
    public func next(isolation actor: isolated (any Actor)?) async throws -> [UInt8]? { try readChunk() }

    /// The same, without the cost of an async call.
    public func readChunk() throws -> [UInt8]? {
        let chunk: [UInt8] = try Array(unsafeUninitializedCapacity: size) { buffer, count in
            let result: Int = read(descriptor, buffer.baseAddress, size)
            guard result >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }
            count = result
        }
        return chunk.isEmpty ? nil : chunk
    }
}
