import Ferry

/// The part of a configuration that is kept in the journal.
struct Settings: Sendable, Codable, Equatable {
    var concurrency: Int = 4
    var command: [String]?
    var notifies: Bool = false

    func validate() throws(FerryError) {
        guard (1...64).contains(concurrency) else {
            throw FerryError(.invalidConfiguration, "maximumConcurrentTransfers must be from 1 to 64")
        }
        guard let command else { return }
        guard command.first?.hasPrefix("/") == true, !command.contains(where: { $0.utf8.contains(0) }) else {
            throw FerryError(
                .invalidConfiguration, "A completion command must start with an absolute path, and contain no NUL")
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
