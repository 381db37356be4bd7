import FerryCore

/// A layer above the cache that can tell whether a body is whole, as a decoder can. The cache sees only raw bytes.
protocol ContentVerifier: Sendable {
    /// Whether it will read this body, and report to the response's `contentObserver`.
    func verifies(_ response: FerryResponse<FerryBody>, answering request: FerryRequest) -> Bool
    /// The same check, for a load that the cache makes by itself.
    func stacked(over next: any FerryTransport) -> any FerryTransport
}

/// Drops the entry that a response was served from, if its content turns out to be damaged.
final class Eviction: ContentObserver {
    private let evict: @Sendable () async -> Void

    init(_ evict: @escaping @Sendable () async -> Void) { self.evict = evict }

    func contentDidEnd(error: (any Error)?) async {
        if let error, FerryError.Code.decompressionFailed ~= error { await evict() }
    }
}
