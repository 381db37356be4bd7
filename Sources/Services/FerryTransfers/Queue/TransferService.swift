/// What runs a queue: an engine in this process, or one in the daemon.
protocol TransferService: Sendable {
    func perform(_ call: Call) async throws -> Reply
}

/// A call to a queue. Its JSON encoding is the daemon's protocol.
///
/// A request is an object whose only member is named after the case and holds its arguments. Times are seconds since
/// 1970. After a 503 or a broken connection, the client repeats the call on the next daemon, except for a `resume` that
/// may have arrived.
enum Call: Sendable, Codable {
    /// Replaces the session's settings: `concurrency`, `command` and `notifies`.
    case configure(settings: Settings)
    /// Adds transfers, each a `record` and a `job`. The client generates the ids, and known ids are skipped.
    case add(transfers: [NewTransfer])
    case pause(id: String)
    /// The credential has a `user` and a `secret`.
    case resume(id: String, credential: StoredCredential?)
    case cancel(id: String)
    case prioritize(id: String, priority: Int)
    /// Replies with `transfers`. If the transfer is in the state `after`, it waits up to 20 seconds for that to change.
    case get(id: String, after: FerryTransfer.State?)
    /// Replies with up to 1,000 `transfers`, starting after the record whose `number` is `after`.
    case list(group: String?, after: Int64)
    /// Replies with `tally` and `bytesPerSecond`.
    case progress(group: String?)
    /// Replies with up to 256 `completions`, starting after the one whose `number` is `after`. If there are none, it
    /// waits up to 20 seconds.
    case completions(after: Int64)
    /// The same, without waiting.
    case pendingCompletions(after: Int64)
    case acknowledge(completion: Int64)

    /// Whether it can be made again after its reply was lost. A second `resume` could send a POST once more.
    var isRepeatable: Bool { if case .resume = self { false } else { true } }
}

struct Reply: Sendable, Codable {
    var transfers: [Record]?
    var completions: [Completion]?
    var tally: Tally?
    var bytesPerSecond: Double?
    var error: StoredError?
}
