import Ferry
import FoundationEssentials
import Glibc

/// Ferry's benchmark client, on the public API alone. docs/benchmarks.md gives the command line.
@main
enum FerryBench {
    static func main() async {
        do {
            let start = ContinuousClock.now
            let tally = try await run(Array(CommandLine.arguments.dropFirst()))
            let seconds: Double = (ContinuousClock.now - start) / .seconds(1)
            print(
                tally.requests, tally.bytes,
                ([Float(seconds)] + tally.percentiles).map(\.description).joined(separator: " "))
        } catch {
            let message = "FerryBench: \(error)\n"
            _ = write(STDERR_FILENO, message, message.utf8.count)
            exit(1)
        }
    }

    // Off the main actor, as a server's or a library's callers are.
    @concurrent
    private static func run(_ arguments: [String]) async throws -> Tally {
        let words = arguments.filter { $0 != "--on-loop" && $0 != "--http3-only" }
        guard words.count >= 4, let url = URL(string: words[1]) else { throw BenchmarkError.usage }
        var configuration = FerrySession.Configuration()
        configuration.maximumConnectionsPerHost = 64
        if arguments.contains("--http3-only") { configuration.httpVersions = [.http3] }
        configuration.tls.roots = .file(URL(filePath: words[2]))
        let client = Client(session: FerrySession(configuration: configuration))

        switch (words[0], words.count) {
        case ("fetch", 5):
            guard let concurrency = Int(words[3]), let seconds = Int(words[4]) else { throw BenchmarkError.usage }
            return try await client.fetch(
                url, concurrency: concurrency, for: .seconds(seconds),
                on: arguments.contains("--on-loop") ? FerrySession.executor : nil)
        case ("download", 4):
            return try await client.download(url, to: URL(filePath: words[3]))
        case ("slow", 5):
            guard let neighbour = URL(string: words[3]), let count = Int(words[4]) else { throw BenchmarkError.usage }
            return try await client.readSlowly(url, neighbour: neighbour, count: count)
        case ("handshakes", 5):
            guard let neighbour = URL(string: words[3]), let count = Int(words[4]) else { throw BenchmarkError.usage }
            configuration.maximumConnectionsPerHost = count
            // Or the first connection would serve them all before the others were made.
            configuration.headers["Connection"] = "close"
            return try await Client(session: FerrySession(configuration: configuration))
                .connectAtOnce(to: url, count: count, neighbour: neighbour, of: client)
        default:
            throw BenchmarkError.usage
        }
    }
}

struct BenchmarkError: Error, CustomStringConvertible {
    let description: String

    static let usage: BenchmarkError = BenchmarkError(
        description: """
            usage: fetch URL ROOTS CONCURRENCY SECONDS [--on-loop] | download URL ROOTS FILE \
            | slow|handshakes URL ROOTS NEIGHBOUR COUNT
            """)
}
