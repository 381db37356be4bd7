import Ferry
import FoundationEssentials

/// A push service's response, with a body that may have been cut off or too long.
typealias PushReply = FerryResponse<Result<Data, any Error>>

extension FerrySession {
    /// The limit on the reply to a push. It is an explanation at most, and a fan-out holds many at once.
    static let maximumPushReplyBytes: Int = 16 << 10

    /// Sends a request, and reads no more than `limit` bytes of the reply.
    func reply(to request: FerryRequest, upTo limit: Int = FerrySession.maximumPushReplyBytes) async throws -> PushReply
    {
        try await stream(request) { response in
            // The status alone decides the outcome, even if reading the body fails.
            let body: Result<Data, any Error>
            do { body = .success(try await response.body.collect(upTo: limit)) } catch { body = .failure(error) }
            return response.replacingBody(with: body)
        }
    }
}

extension FerrySession.Configuration {
    /// These settings, changed so that a request goes once to one URL and leaves no state behind.
    var forPushes: Self {
        var settings: Self = self
        settings.cache = nil
        settings.cookieJar = nil
        settings.decompressesResponses = false
        settings.redirectPolicy = .never
        settings.retryPolicy = .never
        // Each push has a different path, so HPACK-indexing paths would only evict the headers that repeat.
        if transport == nil { settings.connection.http2.indexesPath = false }
        return settings
    }
}
