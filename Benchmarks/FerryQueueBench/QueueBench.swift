import Ferry
import FerryTransfers
import FoundationEssentials
import Glibc

/// Answers at once, so that only the queue is measured.
struct InstantTransport: FerryTransport {
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        FerryResponse(status: 204, body: .empty, request: request)
    }
}

/// Measures what each transfer costs in queues of several lengths: `FerryQueueBench FOLDER COUNT…`.
@main
enum QueueBench {
    static func main() async throws {
        let counts: [Int] = CommandLine.arguments.dropFirst(2).compactMap { Int($0) }
        guard !counts.isEmpty, counts.allSatisfy({ $0 > 0 }) else {
            print("usage: FerryQueueBench FOLDER COUNT...")
            exit(2)
        }
        let folder: URL = URL(filePath: CommandLine.arguments[1]).appending(component: "ferry-queue-\(getpid())")
        print("Microseconds for each transfer\n\n| Transfers | Add | Reopen | List | Run | Acknowledge | In all |")
        print("|---|---|---|---|---|---|---|")
        for count in counts {
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
            defer { try? FileManager.default.removeItem(at: folder) }
            let times: [Duration] = try await measure(count, in: folder)
            let cells: [Int] = (times + [times.reduce(.zero, +)]).map { Int(($0 / .microseconds(count)).rounded()) }
            print("| " + ([count] + cells).map(String.init).joined(separator: " | ") + " |")
        }
    }

    private static func measure(_ count: Int, in folder: URL) async throws -> [Duration] {
        let (journal, file): (URL, URL) = (folder.appending(component: "queue"), folder.appending(component: "file"))
        try Data("x".utf8).write(to: file)
        var configuration = FerryTransferQueue.Configuration()
        configuration.transport = SilentTransport()
        let requests: [FerryTransferRequest] = (0..<count).compactMap { index in
            URL(string: "http://bench.invalid/\(index)").map { url in
                var request: FerryTransferRequest = .upload(for: FerryRequest(url: url), fromFile: file)
                (request.priority, request.group) = (index % 7, "group \(index % 10)")
                return request
            }
        }
        var (times, start): ([Duration], ContinuousClock.Instant) = ([], .now)
        func lap() {
            times.append(.now - start)
            start = .now
        }

        var queue = try await FerryTransferQueue(journal: journal, configuration: configuration)
        try await queue.add(requests)
        lap()
        await queue.close()
        queue = try await FerryTransferQueue(journal: journal, configuration: configuration)
        lap()
        guard try await queue.transfers().count == count else { throw FerryError(.transferNotFound, "Some were lost") }
        lap()
        await queue.close()
        configuration.transport = InstantTransport()
        queue = try await FerryTransferQueue(journal: journal, configuration: configuration)
        start = .now
        while try await queue.progress().finishedCount < count { try await Task.sleep(for: .milliseconds(10)) }
        lap()
        for try await completion in queue.completions.prefix(count) {
            guard completion.transfer.state == .succeeded else { throw FerryError(.transferNotFound, "Some failed") }
            try await queue.acknowledge(completion)
        }
        lap()
        await queue.close()
        return times
    }
}

/// Never answers, so that the queue fills.
struct SilentTransport: FerryTransport {
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try await Task.sleep(for: .seconds(86_400))
        throw CancellationError()
    }
}
