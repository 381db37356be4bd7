import FerryCore

extension FerryError {
    private static let outages: Set<Code> = [
        .hostNotFound, .cannotConnect, .connectionLost, .requestRefused, .connectTimedOut, .idleTimedOut,
        .truncatedBody, .decompressionFailed, .systemLimitReached,
    ]

    /// Whether the server was unreachable or the connection broke, directly or behind a proxy, so that a later attempt
    /// may succeed. To decide whether resending is safe, see ``mayHaveReachedServer``.
    public var isOutage: Bool { Self.outages.contains(directCode) }
}
