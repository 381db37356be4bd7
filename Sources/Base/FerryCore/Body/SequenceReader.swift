import FerryPlatform

/// Reads a caller's async sequence and enforces its stated length.
final class SequenceReader<Chunks: AsyncIteratorProtocol>: BodyReader where Chunks.Element == Data {
    private var chunks: Chunks?
    private let length: Int64?
    private var count: Int64 = 0

    init(_ chunks: Chunks, length: Int64?) {
        self.chunks = chunks
        self.length = length
    }

    func read() async throws -> Data? {
        let chunk: Data? = try await pull()
        // Hold back the last chunk until the sequence ends, so that an overlong body never looks complete to the
        // server.
        if chunk != nil, count == length { while try await pull() != nil {} }
        return chunk
    }

    private func pull() async throws -> Data? {
        guard var source = chunks.take() else { return nil }
        let chunk: Data? = try await source.next(isolation: #isolation)
        // A cancelled `AsyncStream` just ends, which must not be mistaken for the end of the body.
        try Task.checkCancellation()
        if let chunk {
            chunks = source
            count += Int64(chunk.count)
        }
        if let length, chunk == nil ? count != length : count > length {
            let amount: String = chunk == nil ? "only \(count)" : "more"
            throw FerryError(.bodyLengthMismatch, "The body should have \(length) bytes but produced \(amount)")
        }
        return chunk
    }
}
