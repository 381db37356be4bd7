import FerryCore
import FoundationEssentials

/// Drops the entry that a response was served from. It rides on one whose body is compressed.
struct Eviction: Sendable {
    let run: @Sendable () async -> Void
}

extension FerryResponse where Body == FerryBody {
    /// Tells the cache, which sees only encoded bytes, whether the decoded body turns out to be whole.
    mutating func reportDecodingToCache() {
        let (recording, eviction): (Recording?, Eviction?) = (attachments[Recording.self], attachments[Eviction.self])
        guard recording != nil || eviction != nil else { return }
        attachments[Eviction.self] = nil
        body = body.replacingProvider(
            with: DerivedBody(of: body) { DecodingWitness($0, recording: recording, eviction: eviction) })
    }
}

private final class DecodingWitness: BodyReader {
    private let recording: Recording?
    private let eviction: Eviction?
    private var chunks: FerryBody.AsyncIterator

    init(_ chunks: FerryBody.AsyncIterator, recording: Recording?, eviction: Eviction?) {
        (self.chunks, self.recording, self.eviction) = (chunks, recording, eviction)
    }

    func read() async throws -> Data? {
        do {
            let chunk: Data? = try await chunks.next()
            if chunk == nil { await recording?.commit() }
            return chunk
        } catch {
            recording?.close()
            if FerryError.Code.decompressionFailed ~= error { await eviction?.run() }
            throw error
        }
    }
}
