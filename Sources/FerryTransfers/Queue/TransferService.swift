import Ferry
import FoundationEssentials

/// What runs a queue: an engine in this process, or one in the daemon.
protocol TransferService: Sendable {
    func perform(_ call: Call) async throws -> Reply
}

/// All that can be asked of a queue. As JSON, it is the daemon's protocol.
enum Call: Sendable, Codable {
    case configure(settings: Settings)
    /// An id that the queue already has is passed over.
    case add(transfers: [NewTransfer])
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

/// The part of a configuration that is kept in the journal.
struct Settings: Sendable, Codable, Equatable {
    var concurrency: Int = 4
    var command: [String]?
    var notifies: Bool = false

    func validate() throws(FerryError) {
        guard (1...64).contains(concurrency) else {
            throw FerryError(.invalidConfiguration, "A queue runs 1 to 64 transfers at once")
        }
        guard let command else { return }
        guard command.first?.hasPrefix("/") == true, !command.contains(where: { $0.utf8.contains(0) }) else {
            throw FerryError(
                .invalidConfiguration, "A completion command starts with an absolute path, and holds no NUL")
        }
    }
}

extension Settings {
    init(_ configuration: FerryTransferQueue.Configuration) throws(FerryError) {
        self.init(
            concurrency: configuration.maximumConcurrentTransfers, command: configuration.completionCommand,
            notifies: configuration.postsNotifications)
        try validate()
    }
}

extension FerryError {
    static func noTransfer(_ id: String) -> FerryError {
        FerryError(.transferNotFound, "There is no transfer \(id.quoted)")
    }
}

/// The JSON of the journal and the protocol.
enum Coding {
    static func encode(_ value: some Encodable) throws -> Data {
        let encoder: JSONEncoder = JSONEncoder()
        (encoder.dateEncodingStrategy, encoder.outputFormatting) = (.secondsSince1970, .withoutEscapingSlashes)
        return try encoder.encode(value)
    }

    /// The decoder's own error is left out, as it may quote a secret.
    static func decode<Value: Decodable>(_ data: Data, or failure: @autoclosure () -> FerryError) throws -> Value {
        let decoder: JSONDecoder = JSONDecoder()
        decoder.dateDecodingStrategy = .secondsSince1970
        guard let value = try? decoder.decode(Value.self, from: data) else { throw failure() }
        return value
    }
}
