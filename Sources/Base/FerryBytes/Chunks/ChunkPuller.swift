/// Pulls bounded runs of bytes from any async sequence of bytes or chunks, and hides the sequence's type.
///
/// ```swift
/// let input = ChunkPuller(source)
/// var buffer: [UInt8] = []
/// while try await input.append(to: &buffer, pausingAfter: ByteSet(">".utf8)) {
///     try parser.feed(buffer)
///     buffer.removeAll(keepingCapacity: true)
/// }
/// ```
///
/// Make it in an `@inlinable` function, so that the loop over single bytes is specialised for the caller's sequence.
/// Copies share one position.
@usableFromInline
package struct ChunkPuller {
    @usableFromInline
    typealias Pull = (_ buffer: inout [UInt8], _ limit: Int, _ pauses: ByteSet) async throws -> Void

    /// A closure, because it is specialised along with the initialiser, as a protocol's witness is not.
    @usableFromInline let pull: Pull
    @usableFromInline let givesSingleBytes: Bool

    @inlinable
    package init<Source: AsyncSequence>(_ source: Source) where Source.Element: FerryByteChunk {
        // Nil once the source has ended or thrown: not every iterator may be asked again.
        var stored: Source.AsyncIterator? = source.makeAsyncIterator()
        givesSingleBytes = Source.Element.self == UInt8.self
        if givesSingleBytes {
            pull = { buffer, limit, pauses in
                guard var iterator = stored.take() else { return }
                for _ in 0..<limit {
                    guard let element = try await iterator.next(isolation: #isolation) else { return }
                    let byte: UInt8 = element.withChunkBytes { $0[0] }
                    buffer.append(byte)
                    if pauses.contains(byte) { break }
                }
                stored = consume iterator
            }
            return
        }
        var unfinished: Source.Element?
        var offset: Int = 0
        pull = { buffer, limit, _ in
            let count: Int = buffer.count
            while buffer.count == count {
                if unfinished == nil {
                    try Task.checkCancellation()
                    guard var iterator = stored.take(), let chunk = try await Self.next(of: &iterator) else { return }
                    stored = iterator
                    unfinished = chunk
                    offset = 0
                }
                let isFinished: Bool? = unfinished?.withChunkBytes { bytes in
                    let end: Int = offset + min(limit, bytes.count - offset)
                    buffer.append(contentsOf: UnsafeRawBufferPointer(rebasing: bytes[offset..<end]))
                    offset = end
                    return end == bytes.count
                }
                if isFinished == true { unfinished = nil }
            }
        }
    }

    /// Inlined, an iterator that throws and never suspends crashes the optimiser of Swift 6.3.
    @inlinable @inline(never)
    static func next<Iterator: AsyncIteratorProtocol>(of iterator: inout Iterator) async throws -> Iterator.Element? {
        try await iterator.next(isolation: #isolation)
    }

    /// Appends between one and `limit` bytes, or returns false at the end.
    ///
    /// It never waits for a second chunk. A sequence of single bytes cannot report whether its next byte has arrived,
    /// so it is read up to the first byte that is in `pauses`. Include every byte that can complete a record.
    package func append(
        to buffer: inout [UInt8], upTo limit: Int = 32 << 10, pausingAfter pauses: ByteSet
    ) async throws -> Bool {
        let count: Int = buffer.count
        try await pull(&buffer, max(1, limit), pauses)
        // `AsyncStream` ends when it is cancelled, which must not be mistaken for the end of the input.
        try Task.checkCancellation()
        return buffer.count > count
    }

    /// Appends some bytes, or returns false at the end. It waits for no more than `count`, but may give more.
    func append(to buffer: inout [UInt8], needing count: Int) async throws -> Bool {
        try await append(to: &buffer, upTo: givesSingleBytes ? min(count, 32 << 10) : 32 << 10, pausingAfter: .none)
    }
}
