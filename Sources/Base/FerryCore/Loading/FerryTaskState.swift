/// The state of a task. It ends in exactly one of the last three states.
public enum FerryTaskState: Hashable, Sendable {
    /// Created, but not started yet.
    case ready
    /// In progress.
    case running
    /// Paused. Neither body is transferred, and the task cannot succeed, until it is resumed.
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
