/// The number of pushes in a fan-out with each outcome.
public struct FerryPushSummary: Hashable, Sendable {
    /// How many the push service accepted.
    public private(set) var accepted: Int = 0
    /// How many it refused.
    public private(set) var refused: Int = 0
    /// How many got no response, and may have been accepted.
    public private(set) var unknown: Int = 0
    /// How many certainly did not arrive.
    public private(set) var notSent: Int = 0

    mutating func count(_ outcome: FerryPushResult.Outcome) {
        switch outcome {
        case .accepted: accepted += 1
        case .refused: refused += 1
        case .notSent: notSent += 1
        default: unknown += 1
        }
    }
}
