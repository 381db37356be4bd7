import Ferry
import FerryTesting
import FoundationEssentials

/// One stop of the tour. It throws if Ferry does not behave as the title says.
struct Step: Sendable {
    let title: String
    private let options: FerryFaultyServer.Options
    private let body: @Sendable (Stage) async throws -> Void

    init(
        _ title: String, server options: FerryFaultyServer.Options = FerryFaultyServer.Options(),
        body: @escaping @Sendable (Stage) async throws -> Void
    ) {
        self.title = title
        self.options = options
        self.body = body
    }

    func perform() async throws {
        let folder: URL = FileManager.default.temporaryDirectory.appending(path: "ferry-tour-\(UUID())")
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
        defer { try? FileManager.default.removeItem(at: folder) }

        let server = try await FerryFaultyServer(options)
        var configuration = FerrySession.Configuration()
        configuration.tls.roots = server.roots
        configuration.timeouts.total = .seconds(30)
        try await body(Stage(server: server, session: FerrySession(configuration: configuration), folder: folder))
    }
}

/// What a step works with, all of it fresh: a server, a session that trusts it, and an empty folder.
struct Stage: Sendable {
    private struct Surprise: Error, CustomStringConvertible {
        let description: String
    }

    let server: FerryFaultyServer
    let session: FerrySession
    let folder: URL

    /// Says what the server is scripted to do.
    func serverDoes(_ text: String) { say("   server  \(text)") }

    /// Says what came of it, or fails the step unless `condition` holds. Make `text` from what was observed.
    func ferryDid(_ text: String, if condition: Bool) throws {
        guard condition else { throw Surprise(description: "This was not expected: \(text)") }
        say("   ferry   \(text)")
    }

    /// Shows the error that `work` throws, or fails the step unless it has this code.
    @discardableResult
    func ferryThrows<Value>(_ code: FerryError.Code, _ work: () async throws -> Value) async throws -> FerryError {
        do {
            _ = try await work()
        } catch let error as FerryError {
            try ferryDid("throws \(error.code): \(error.message)", if: error.code == code)
            return error
        }
        throw Surprise(description: "It succeeded, but should have thrown \(code)")
    }
}
