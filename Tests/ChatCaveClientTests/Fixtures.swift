import ChatCaveKit
import Ferry
import FerryTesting
import Foundation
import Synchronization
import TestSupport
import Testing

let password = "correct horse"

func chatcavePath() throws -> String { try TestProcess.builtProduct("chatcave").path }

/// The real `chatcave serve`, on a port that stays its own across restarts.
final class Cave {
    let folder: TemporaryDirectory
    private let port: ReservedPort
    private let flags: [String]
    private var process: ChildProcess?

    var url: URL {
        .loopback(scheme: flags.contains("--cert") ? "https" : "http", host: "127.0.0.1", port: port.number, path: "")
    }

    init(flags: [String] = []) async throws {
        (folder, port, self.flags) = (try TemporaryDirectory(), try ReservedPort(), flags)
        try await start()
    }

    func start() async throws {
        let arguments = ["serve", "--port", "\(port.number)", "--password-cost", "low"] + flags
        process = try ChildProcess(chatcavePath(), arguments, directory: folder.url)
        _ = try await process?.firstLine()
    }

    func kill() async throws { try await process?.stop() }

    func service(_ change: (inout ChatCaveService.Configuration) -> Void = { _ in }) throws -> ChatCaveService {
        try makeService(url, change)
    }

    func signUp(_ name: String) async throws -> ChatCaveService {
        let service = try service()
        try await service.signUp(name: name, password: password)
        return service
    }
}

func makeService(_ url: URL, _ change: (inout ChatCaveService.Configuration) -> Void = { _ in }) throws
    -> ChatCaveService
{
    var configuration = ChatCaveService.Configuration()
    configuration.pollingInterval = .milliseconds(50)
    configuration.session.retryPolicy.initialDelay = .milliseconds(1)
    change(&configuration)
    return try ChatCaveService(server: url, configuration: configuration)
}

/// What callbacks on any thread have reported.
final class Log<Entry: Sendable>: Sendable {
    private let storage = Mutex<[Entry]>([])

    var entries: [Entry] { storage.withLock { $0 } }

    func add(_ entry: Entry) { storage.withLock { $0.append(entry) } }
}

@discardableResult
func expectFailure(
    _ code: ChatCaveError.Code, sourceLocation: SourceLocation = #_sourceLocation, _ work: () async throws -> some Any
) async -> ChatCaveError? {
    do {
        _ = try await work()
        Issue.record("Expected \(code), and nothing was thrown", sourceLocation: sourceLocation)
        return nil
    } catch {
        #expect((error as? ChatCaveError)?.code == code, "\(error)", sourceLocation: sourceLocation)
        return error as? ChatCaveError
    }
}

func messageJSON(_ id: Int) -> String {
    #"{"id":"\#(id)","type":"chat","text":"m\#(id)","author":"ada","timestamp":"2026-01-02T03:04:05.678Z"}"#
}

extension FerryFaultyServer.Script {
    static func messages(_ ids: some Sequence<Int>, headers: FerryHeaders = [:]) -> Self {
        .reply("[" + ids.map(messageJSON).joined(separator: ",") + "]", headers: headers)
    }

    /// The start of a stream that runs until the connection ends.
    static func events(_ ids: some Sequence<Int>) -> Self {
        .raw(
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
                + ids.map { "id: \($0)\ndata: \(messageJSON($0))\n\n" }.joined())
    }

    static var challenge: Self {
        .reply(status: 401, headers: ["WWW-Authenticate": #"Basic realm="ChatCave Server""#])
    }
}
