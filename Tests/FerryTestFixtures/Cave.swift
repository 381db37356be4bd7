import ChatCaveKit
import Ferry
import FerryTestSupport
import Foundation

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
