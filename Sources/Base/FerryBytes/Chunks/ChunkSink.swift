import FerryPlatform

/// Where a writer's bytes go. After one failure it takes no more, since the stream would have a hole in it.
@usableFromInline
package struct ChunkSink {
    /// How many bytes are worth gathering before they are sent.
    @inlinable package static var chunkSize: Int { 32 << 10 }

    private let send: (Data) async throws -> Void
    private var failure: (any Error)?

    package init(_ send: @escaping (Data) async throws -> Void) { self.send = send }

    /// Sends `buffer` and empties it.
    package mutating func drain(_ buffer: inout [UInt8]) async throws {
        let chunk = Data(buffer)
        buffer.removeAll(keepingCapacity: true)
        if let failure { throw failure }
        do {
            try Task.checkCancellation()
            if !chunk.isEmpty { try await send(chunk) }
        } catch {
            failure = error
            throw error
        }
    }
}
