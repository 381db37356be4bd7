import Ferry
import FerryCommandLine
import FerryDiscovery

extension Command {
    static var servers: Command {
        Command(
            name: "servers", summary: "Find servers on the local network, by Bonjour",
            details: [
                "Each URL can be given to 'chatcave signup' or 'chatcave signin'. Anyone nearby can advertise one."
            ],
            examples: ["chatcave servers", "chatcave servers --count 1 --json"],
            flagGroups: [FlagGroup("Searching", [Search.timeout, Search.count]), Listing.flags]
        ) { try await Search(arguments: $0).run() }
    }
}

/// One run of `chatcave servers`.
private struct Search: Sendable {
    private struct Server: Encodable {
        let name: String
        let url: String
    }

    static let timeout = Flag("timeout", value: .text("SECONDS"), help: "Search for this long (default 2)")
    static let count = Flag("count", value: .text("N"), help: "Stop when this many have been found")

    let arguments: Arguments

    func run() async throws {
        let limit: Duration = try arguments.seconds(Self.timeout) ?? .seconds(2)
        let count: Int? = try arguments.integer(Self.count, in: 1...Int.max)
        let found: Int? = try await withThrowingTaskGroup(of: Int?.self) { group in
            group.addTask { try await list(upTo: count) }
            group.addTask {
                try? await Task.sleep(for: limit)
                return nil
            }
            if let found = try await group.next() ?? nil {
                group.cancelAll()
                return found
            }
            group.cancelAll()
            return try await group.next() ?? nil
        }
        guard found == 0 else { return }
        throw Failure(
            "No server answered in \(limit.spelledOut)", advice: "Check that one advertises itself, or raise --timeout",
            status: .timedOut)
    }

    private func list(upTo count: Int?) async throws -> Int {
        var seen: Set<FerryService.ID> = []
        for try await batch in FerryBonjour.browse(try FerryServiceType("_chatcave._tcp")) {
            for case .added(let service) in batch where seen.count != count && seen.insert(service.id).inserted {
                let scheme: String = service.txt["scheme"] == "https" ? "https" : "http"
                let server = Server(name: service.id.name, url: "\(scheme)://\(service.host):\(service.port)")
                try Listing(arguments).print(server, as: "\(server.url)  \(server.name)".terminalSafe)
            }
            try Output.standard.flush()
            if seen.count == count { break }
        }
        return seen.count
    }
}
