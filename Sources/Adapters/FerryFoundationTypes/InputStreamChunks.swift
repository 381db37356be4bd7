import FerryCore
import Foundation

/// The bytes of an `InputStream`, read off the caller's thread. `Sendable` is unchecked because only one task reads it,
/// a chunk at a time.
package final class InputStreamChunks: AsyncSequence, AsyncIteratorProtocol, @unchecked Sendable {
    /// A separate pool, because a read blocks until the stream's writer supplies data, and must not delay file I/O.
    private static let threads = BlockingPool(maximumThreads: 256)

    package let stream: InputStream

    package init(_ stream: InputStream) { self.stream = stream }

    deinit { if stream.streamStatus != .notOpen { stream.close() } }

    package func makeAsyncIterator() -> InputStreamChunks { self }

    package func next() async throws -> Data? { try await Self.threads.runAbandonably { try self.read() } }

    package func next(isolation actor: isolated (any Actor)?) async throws -> Data? { try await next() }

    private func read() throws -> Data? {
        if stream.streamStatus == .notOpen { stream.open() }
        var buffer = [UInt8](repeating: 0, count: 64 << 10)
        let count: Int = stream.read(&buffer, maxLength: buffer.count)
        guard count >= 0 else { throw FerryError(.requestBodyFailed, "The request's body stream could not be read") }
        return count == 0 ? nil : Data(buffer[..<count])
    }
}
