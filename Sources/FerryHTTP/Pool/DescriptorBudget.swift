import FerrySockets

/// Counts the connections and dials of all sessions, so that a burst of requests queues before it uses up the
/// process's file descriptors.
@LoopActor
enum DescriptorBudget {
    /// How many connections an origin may have however many the others hold.
    private static let guaranteedPerHost: Int = 6

    static var used: Int = 0

    /// Whether an origin that has `count` connections may dial another. All together get half of the descriptors.
    static func allowsDial(beside count: Int) -> Bool { count < guaranteedPerHost || used < openFileLimit() / 2 }
}
