import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// Each in a process of its own, where no other test opens descriptors.
@Suite(.serialized) struct CancellationStormTests {
    @Test func everyHTTP1RequestEndsOnceAndLeaksNothing() async {
        await #expect(processExitsWith: .success) { try await Storm.run(on: .plain) }
    }

    @Test func everyHTTP2RequestEndsOnceAndLeaksNothing() async {
        await #expect(processExitsWith: .success) { try await Storm.run(on: .http2) }
    }
}

private struct Storm {
    static let (workers, requestsEach) = (16, 1250)

    let session: FerrySession
    let nginx: Nginx
    let listener: Nginx.Listener
    let files: [Data]
    let endings: Shared<[Int]>

    static func run(on listener: Nginx.Listener) async throws {
        // nginx takes many resets on one connection for an attack, unless it allows many streams.
        let nginx = try await Nginx(
            server:
                "access_log off; http2_max_concurrent_streams 1000; location = /sink { echo_read_request_body; echo -n ok; }"
        )
        let files = [try await pattern(100), try await pattern(300_000)]
        for (index, file) in files.enumerated() { try nginx.root.write("\(index)", file) }
        func sockets() throws -> Int { try TestProcess.openDescriptors().values.count { $0.hasPrefix("socket:") } }

        // The first load starts the loop, whose descriptors stay.
        let idle = try sockets()
        _ = try await FerrySession(trusting: nginx.pki).data(from: nginx.url("/0", on: listener))
        try await eventually { try sockets() == idle }
        let baseline = try TestProcess.openDescriptorCount()

        let endings = Shared([Int](repeating: 0, count: workers * requestsEach))
        do {
            let session = FerrySession(trusting: nginx.pki) {
                ($0.idleConnectionLifetime, $0.cache) = (.seconds(999), nil)
                // Fewer than the workers, so that requests are also cancelled in the queue.
                $0.maximumConnectionsPerHost = 6
            }
            let storm = Storm(session: session, nginx: nginx, listener: listener, files: files, endings: endings)
            let successes = try await together(workers) { try await storm.work(as: $0) }.reduce(0, +)
            #expect(
                (100..<workers * requestsEach - 100).contains(successes),
                "both outcomes must be common, but \(successes) succeeded")
            #expect(session.tasks.isEmpty)
            #expect(session.activeRequestCount == 0)
            #expect(try await session.data(from: nginx.url("/1", on: listener)).body == files[1])
        }
        try await eventually("the descriptors to close") { try TestProcess.openDescriptorCount() == baseline }
        #expect(Set(endings.value) == [1])
    }

    /// Returns how many requests beat their cancellation.
    private func work(as worker: Int) async throws -> Int {
        var random = SeededGenerator(seed: UInt64(worker))
        var successes = 0
        for index in worker * Self.requestsEach..<(worker + 1) * Self.requestsEach {
            let (request, expected) = pick(using: &random)
            let (cancel, outcome) = start(request, index: index, asHandle: .random(using: &random))
            if Int.random(in: 0..<4, using: &random) == 0 {
                try await Task.sleep(for: .microseconds(Int.random(in: 0..<8000, using: &random)))
            } else {
                for _ in 0..<Int.random(in: 0..<40, using: &random) { await Task.yield() }
            }
            cancel()
            do {
                let body = try await outcome().body
                guard body == expected else { throw FixtureError("request \(index) got \(body.count) wrong bytes") }
                successes += 1
            } catch is CancellationError {
            } catch let error as FerryError where error.code == .requestRefused && request.body?.isReplayable == false {
                // nginx retires a connection after 1,000 requests, and a one-shot body may be on its way just then.
                #expect(!error.mayHaveReachedServer)
            }
        }
        return successes
    }

    private func pick(using random: inout SeededGenerator) -> (FerryRequest, expected: Data) {
        let kind = Int.random(in: 0..<10, using: &random)
        guard kind > 1 else {
            let body = kind == 0 ? FerryBody.once("a", "b", "c") : .file(nginx.root.file("0"))
            return (.post(nginx.url("/sink", on: listener), body), Data("ok".utf8))
        }
        let file = kind == 2 ? 1 : 0
        return (FerryRequest(url: nginx.url("/\(file)", on: listener)), files[file])
    }

    private func start(_ request: FerryRequest, index: Int, asHandle: Bool)
        -> (cancel: () -> Void, outcome: () async throws -> FerryResponse<Data>)
    {
        guard asHandle else {
            let task = Task { [session, endings] in
                defer { endings.update { $0[index] += 1 } }
                return try await session.data(for: request)
            }
            return (task.cancel, { try await task.value })
        }
        let task = session.dataTask(for: request, queue: .global()) { [endings] _ in endings.update { $0[index] += 1 } }
        task.resume()
        return (task.cancel, { try await task.value })
    }
}
