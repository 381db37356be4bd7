import Ferry
import Foundation

extension URLSession {
    /// A response's bytes, read from the network on demand. They can be read once.
    public struct AsyncBytes: AsyncSequence, Sendable {
        /// The task that loads them.
        public let task: URLSessionDataTask
        let body: FerryBody

        /// The bytes as lines of UTF-8 text, each of at most 16 MiB. As on Apple's platforms, empty lines are left out.
        public var lines: AsyncLineSequence<AsyncBytes> { AsyncLineSequence(body: body) }

        /// Starts reading.
        public func makeAsyncIterator() -> Iterator { Iterator(bytes: body.bytes.makeAsyncIterator()) }

        /// Gives a response's bytes.
        public struct Iterator: AsyncIteratorProtocol {
            @usableFromInline var bytes: FerryBody.Bytes.AsyncIterator

            /// The next byte, or nil at the end.
            @inlinable @inline(__always)
            public mutating func next() async throws -> UInt8? {
                do { return try await bytes.next() } catch { throw URLError.from(error) }
            }

            /// The next byte, or nil at the end.
            @inlinable @inline(__always)
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> UInt8? {
                do { return try await bytes.next(isolation: actor) } catch { throw URLError.from(error) }
            }
        }
    }
}
