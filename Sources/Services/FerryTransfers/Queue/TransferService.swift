/// What runs a queue: an engine in this process, or one in the daemon.
protocol TransferService: Sendable {
    func perform(_ call: Call) async throws -> Reply
}

/// All that can be asked of a queue. As JSON, it is the daemon's protocol.
enum Call: Sendable, Codable {
    case configure(settings: Settings)
    /// An id that the queue already has is passed over.
    case add(transfers: [NewTransfer])
    /// The same, for transfers that a daemon which knows only version 1 of the journal must refuse.
    case addVersion2(transfers: [NewTransfer])

    case pause(id: String)
    case resume(id: String, credential: StoredCredential?)
    case cancel(id: String)
    case prioritize(id: String, priority: Int)
    /// Waits a while if the transfer is in the state `after`.
    case get(id: String, after: FerryTransfer.State?)
    case list(group: String?, after: Int64)
    case progress(group: String?)
    /// Waits a while if there are none.
    case completions(after: Int64)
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
