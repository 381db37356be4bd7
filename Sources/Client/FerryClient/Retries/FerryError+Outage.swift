import FerryCore

extension FerryError {
    private static let outages: Set<Code> = [
        .hostNotFound, .cannotConnect, .connectionLost, .requestRefused, .connectTimedOut, .idleTimedOut,
        .truncatedBody, .decompressionFailed, .systemLimitReached,
    ]

    /// Whether the server was out of reach or the connection broke, directly or behind a proxy, so that it may work
    /// later. For whether it is safe to send the request again, see ``mayHaveReachedServer``.
    public var isOutage: Bool { Self.outages.contains(directCode) }
}
