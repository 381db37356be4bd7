/// Where a task is in its life. It reaches exactly one of the last three states, and stays there.
public enum FerryTaskState: Hashable, Sendable {
    /// Made, but not resumed yet.
    case ready
    /// Under way.
    case running
    /// Paused: no more of either body moves, and it does not succeed, until it is resumed.
    case suspended
    /// Ended with a response.
    case succeeded
    /// Ended with an error.
    case failed
    /// Ended by cancellation.
    case cancelled

    /// Whether the task has ended.
    public var isFinished: Bool { self == .succeeded || self == .failed || self == .cancelled }
}
