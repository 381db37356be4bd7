import FoundationEssentials
import Glibc

/// A file in chunks, as a socket would give them.
struct FileChunks: AsyncSequence, AsyncIteratorProtocol {
    private let descriptor: Int32
    private let size: Int

    init(_ path: String, size: Int = 64 << 10) throws {
        self.size = size
        descriptor = open(path, O_RDONLY)
        guard descriptor >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }
    }

    func makeAsyncIterator() -> FileChunks { self }

    func next(isolation actor: isolated (any Actor)?) async throws -> [UInt8]? {
        let chunk: [UInt8] = try Array(unsafeUninitializedCapacity: size) { buffer, count in
            let result: Int = read(descriptor, buffer.baseAddress, size)
            guard result >= 0 else { throw POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }
            count = result
        }
        return chunk.isEmpty ? nil : chunk
    }
}
