/// The time budget for receiving a request's body. Waiting uses it up, and received bytes replenish it.
struct MinimumDataRate {
    /// Nil is no limit.
    private(set) var left: Duration?

    private let most: Duration?
    private let minimumRate: Int

    init(_ configuration: ServerConfiguration) {
        left = configuration.stallTimeout
        most = configuration.stallTimeout
        minimumRate = max(1, configuration.minimumBodyRate)
    }

    var isSpent: Bool { left.map { $0 <= .zero } ?? false }

    mutating func didReceive(_ byteCount: Int) {
        guard let left, let most else { return }
        self.left = min(most, left + .seconds(byteCount) / minimumRate)
    }

    mutating func didWait(_ duration: Duration) { left? -= duration }
}
