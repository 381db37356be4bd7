import FerryCore
import FerryPlatform

extension FerryBody {
    /// The body one byte at a time. Reading by chunks is faster.
    public var bytes: Bytes { Bytes(body: self) }

    /// A body's bytes.
    public struct Bytes: AsyncSequence, Sendable {
        fileprivate let body: FerryBody

        /// Starts reading.
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(chunks: body.makeAsyncIterator()) }

        /// Iterates over a body's bytes.
        public struct AsyncIterator: AsyncIteratorProtocol {
            @usableFromInline var window: [UInt8] = []
            @usableFromInline var position: Int = 0
            private var unread = Data()
            private var chunks: FerryBody.AsyncIterator

            fileprivate init(chunks: FerryBody.AsyncIterator) { self.chunks = chunks }

            /// The next byte, or nil at the end.
            @inlinable @inline(__always)
            public mutating func next() async throws -> UInt8? {
                guard position < window.count else { return try await firstOfNextWindow() }
                defer { position &+= 1 }
                return window[position]
            }

            /// The next byte, or nil at the end.
            @inlinable @inline(__always)
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> UInt8? {
                guard position < window.count else { return try await firstOfNextWindow() }
                defer { position &+= 1 }
                return window[position]
            }

            /// Gives the byte itself: a fast path that a suspension leads back into pays an executor check every byte.
            ///
            /// The window is bounded, so that a large chunk is never held twice.
            @usableFromInline @inline(never)
            mutating func firstOfNextWindow() async throws -> UInt8? {
                if unread.isEmpty {
                    guard let chunk = try await chunks.next() else { return nil }
                    unread = chunk
                }
                try Task.checkCancellation()
                window.removeAll(keepingCapacity: true)
                unread.prefix(64 << 10).withUnsafeBytes { window.append(contentsOf: $0.bindMemory(to: UInt8.self)) }
                unread = unread.dropFirst(window.count)
                position = 1
                return window.first
            }
        }
    }
}
