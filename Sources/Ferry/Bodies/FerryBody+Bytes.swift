import FerryCore
import FoundationEssentials

extension FerryBody {
    /// The body one byte at a time. Reading it by chunks is faster still.
    public var bytes: Bytes { Bytes(body: self) }

    /// A body's bytes.
    public struct Bytes: AsyncSequence, Sendable {
        fileprivate let body: FerryBody

        /// Starts reading.
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(chunks: body.makeAsyncIterator()) }

        /// Gives a body's bytes.
        public struct AsyncIterator: AsyncIteratorProtocol {
            @usableFromInline var window: [UInt8] = []
            @usableFromInline var position: Int = 0
            private var unread: Data = Data()
            private var chunks: FerryBody.AsyncIterator

            fileprivate init(chunks: FerryBody.AsyncIterator) { self.chunks = chunks }

            /// The next byte, or nil at the end.
            @inlinable @inline(__always)
            public mutating func next() async throws -> UInt8? {
                if position == window.count, try await !refill() { return nil }
                defer { position &+= 1 }
                return window[position]
            }

            /// The next byte, or nil at the end.
            @inlinable @inline(__always)
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> UInt8? {
                if position == window.count, try await !refill() { return nil }
                defer { position &+= 1 }
                return window[position]
            }

            /// Returns false at the end. The window is bounded, so that a large chunk is never held twice.
            @usableFromInline
            mutating func refill() async throws -> Bool {
                if unread.isEmpty {
                    guard let chunk = try await chunks.next() else { return false }
                    unread = chunk
                }
                try Task.checkCancellation()
                window.removeAll(keepingCapacity: true)
                unread.prefix(64 << 10).withUnsafeBytes { window.append(contentsOf: $0.bindMemory(to: UInt8.self)) }
                unread = unread.dropFirst(window.count)
                position = 0
                return true
            }
        }
    }
}
