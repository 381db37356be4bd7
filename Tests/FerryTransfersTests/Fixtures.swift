import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTransfers

let content = Data((0..<300_000).map { UInt8(truncatingIfNeeded: $0 &* 31 &+ $0 >> 8) })

extension FerryFaultyServer {
    /// Stalls a third of the way through `content`, and then answers ranges.
    func stallOnce(at path: String) {
        on(path) { [unowned self] request in
            guard requests.count(where: { $0.path == path }) > 1 else {
                return .reply(headers: ["ETag": "\"1\""], body: .data(content)).after(bytes: 100_000, .stall)
            }
            guard let start = request.headers["range"].flatMap({ Int($0.dropFirst(6).prefix { $0 != "-" }) }) else {
                return .reply(headers: ["ETag": "\"1\""], body: .data(content))
            }
            return .reply(
                status: 206, headers: ["ETag": "\"1\"", "Content-Range": "bytes \(start)-299999/300000"],
                body: .data(Data(content[start...])))
        }
    }
}

/// A server, a folder, and the settings of queues in that folder.
struct Scene {
    let server: FerryFaultyServer
    let folder: TemporaryDirectory
    var configuration = FerryTransferQueue.Configuration()

    init() async throws {
        (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        configuration.stateFolder = folder.file("state/ferry/transfers")
        configuration.daemonExecutable = try TestProcess.builtProduct("ferry")
    }

    func open() async throws -> FerryTransferQueue {
        try await FerryTransferQueue(journal: folder.file("journal"), configuration: configuration)
    }

    func download(_ target: String, to name: String = "file", retries: Int = 3) -> FerryTransferRequest {
        .download(for: request(target, retries: retries), to: folder.file(name))
    }

    func upload(_ target: String, _ method: FerryMethod) throws -> FerryTransferRequest {
        var request = request(target, retries: 3)
        request.method = method
        return .upload(for: request, fromFile: try folder.write("sent", "cargo"))
    }

    private func request(_ target: String, retries: Int) -> FerryRequest {
        var request = FerryRequest(url: server.url(target))
        request.retryPolicy = .transient(limit: retries)
        request.retryPolicy?.initialDelay = .milliseconds(5)
        return request
    }

    /// Whether any of the journal's files holds `text`.
    func journalHolds(_ text: String) async throws -> Bool {
        // From another process, as closing the file here would drop SQLite's locks.
        try await ChildProcess.run("grep", ["-rqaF", text, folder.path]).status == 0
    }

    @discardableResult
    func ferry(_ arguments: String...) async throws -> ProcessResult { try await start(arguments).wait() }

    func start(_ arguments: [String], environment: [String: String?] = [:]) throws -> ChildProcess {
        let own: [String: String?] = [
            "XDG_STATE_HOME": folder.path + "/state", "XDG_RUNTIME_DIR": folder.path, "HOME": folder.path,
        ]
        return try ChildProcess(
            TestProcess.builtProduct("ferry").path, arguments, environment: own.merging(environment) { $1 },
            directory: folder.url)
    }

    var socket: String { folder.path + "/state/ferry/transfers/daemon.socket" }

    /// Starts a daemon that the test can signal.
    func startDaemon(_ flags: [String] = [], environment: [String: String?] = [:]) async throws -> ChildProcess {
        let daemon = try start(["daemon"] + flags, environment: environment)
        try await daemon.waitUntil("it listens") { FileManager.default.fileExists(atPath: socket) }
        return daemon
    }

    func listing() async throws -> [[String: Any]] {
        try await ferry("transfers", "list", "--json").checked().output.split(separator: "\n").map {
            try #require(JSONSerialization.jsonObject(with: Data($0.utf8)) as? [String: Any])
        }
    }

    /// Runs a test, and stops whatever daemon it has caused.
    static func withDaemon(_ body: (inout Scene) async throws -> Void) async throws {
        var scene = try await Scene()
        do { try await body(&scene) } catch { Issue.record(error) }
        try await scene.ferry("daemon", "stop").checked()
    }
}

extension FerryTransferQueue {
    func reaches(_ state: FerryTransfer.State, _ id: String) async throws {
        try await eventually("the transfer is \(state)") { try await transfer(id).state == state }
    }

    /// The first state after an attempt.
    func settledState(of id: String) async throws -> FerryTransfer.State {
        try await eventually("it has been tried") { try await transfer(id).error != nil }
        return try await transfer(id).state
    }

    func stalls(_ id: String) async throws {
        try await eventually("a third has come") { try await transfer(id).progress.bytes == 100_000 }
    }

    func firstCompletions(_ count: Int) async throws -> [FerryTransferCompletion] {
        try await completions.prefix(count).reduce(into: []) { $0.append($1) }
    }
}

func failure(of body: () async throws -> Void) async -> FerryError.Code? {
    do { try await body() } catch { return (error as? FerryError)?.code }
    return nil
}

func mode(of path: String) throws -> Int? {
    try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? Int
}

extension ProcessResult {
    var line: String { output.trimmingCharacters(in: .newlines) }
}
