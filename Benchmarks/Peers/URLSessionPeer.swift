import Foundation
import FoundationNetworking

/// The benchmark client on URLSession. docs/benchmarks.md gives the command line.
@main
struct URLSessionPeer {
    let session: URLSession
    let url: URL

    static func main() async throws {
        let arguments = CommandLine.arguments
        guard arguments.count >= 5, let url = URL(string: arguments[2]) else { throw URLError(.badURL) }
        setenv("BENCHMARK_ROOTS", arguments[3], 1)
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpMaximumConnectionsPerHost = 64
        configuration.urlCache = nil
        let peer = URLSessionPeer(session: URLSession(configuration: configuration), url: url)

        let start = ContinuousClock.now
        let total: (requests: Int, bytes: Int)
        if arguments[1] == "download" {
            total = (1, try await peer.download(to: URL(fileURLWithPath: arguments[4])))
        } else if arguments.count == 6, let concurrency = Int(arguments[4]), let seconds = Int(arguments[5]) {
            total = try await peer.fetch(concurrency: concurrency, until: start + .seconds(seconds))
        } else {
            throw URLError(.unsupportedURL)
        }
        print(total.requests, total.bytes, (ContinuousClock.now - start) / .seconds(1))
    }

    func load() async throws -> Int {
        let (body, response) = try await session.data(from: url)
        guard (response as? HTTPURLResponse)?.statusCode == 200 else { throw URLError(.badServerResponse) }
        return body.count
    }

    func fetch(concurrency: Int, until deadline: ContinuousClock.Instant) async throws -> (Int, Int) {
        let first = try await load()
        return try await withThrowingTaskGroup(of: (Int, Int).self) { group in
            for _ in 0..<concurrency {
                group.addTask {
                    var (requests, bytes) = (0, 0)
                    while ContinuousClock.now < deadline {
                        bytes += try await load()
                        requests += 1
                    }
                    return (requests, bytes)
                }
            }
            return try await group.reduce((1, first)) { ($0.0 + $1.0, $0.1 + $1.1) }
        }
    }

    func download(to destination: URL) async throws -> Int {
        let (file, _) = try await session.download(from: url)
        try FileManager.default.moveItem(at: file, to: destination)
        return Int(try FileHandle(forReadingFrom: destination).seekToEnd())
    }
}
