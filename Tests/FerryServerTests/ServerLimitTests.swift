import FerryCore
import FerryServer
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@LoopActor
@Suite struct ServerLimitTests {
    /// Sends a byte every few milliseconds until the server answers.
    func drip(after start: String, to sample: SampleServer) async throws -> String {
        let client = try await RawClient(port: sample.port, sending: start)
        let dripping = Task {
            while true {
                try await client.send("x")
                try await Task.sleep(for: .milliseconds(10))
            }
        }
        defer { dripping.cancel() }
        return try await client.read(through: "\r\n")
    }

    @Test func refusesALargeHeadEvenWhileMoreOfItComes() async throws {
        let sample = try SampleServer()
        let reply = try await sample.exchange("GET / HTTP/1.1\r\nA: " + String(repeating: "x", count: 8 << 20))
        #expect(reply.hasPrefix("HTTP/1.1 431") && reply.contains("65536 bytes"))
    }

    @Test(arguments: [(1000, "200"), (1001, "413")], ["A: b", "Transfer-Encoding: chunked"])
    func holdsABodyToItsLimit(outcome: (size: Int, status: String), header: String) async throws {
        let sample = try SampleServer { $0.maximumBodyBytes = 1000 }
        let result = try await curl(
            "-i", "-H", header, "--data-binary", "@-", sample.url("/collect"), input: Data(count: outcome.size))
        #expect(result.output.hasPrefix("HTTP/1.1 " + outcome.status))
    }

    @Test func aDrippedHeadOrBodyTimesOut() async throws {
        let heads = try SampleServer { configuration in
            configuration.headTimeout = .milliseconds(100)
            // The clock starts only when bytes have come, however busy the machine is.
            configuration.onConnect = { _, socket in
                socket.unread(try await socket.read(exactly: 1))
                return .keepServing
            }
        }
        #expect(try await drip(after: "GET / HTTP/1.1\r\nA: ", to: heads).hasPrefix("HTTP/1.1 408"))
        let bodies = try SampleServer { ($0.stallTimeout, $0.minimumBodyRate) = (.milliseconds(100), 10_000) }
        let start = "PUT /collect HTTP/1.1\r\nHost: a\r\nContent-Length: 999999\r\n\r\n"
        #expect(try await drip(after: start, to: bodies).hasPrefix("HTTP/1.1 408"))
    }

    @Test func silentConnectionsAreClosedWithoutAWord() async throws {
        for identity in [nil, try TLSIdentity.loopback()] {
            let sample = try SampleServer { ($0.headTimeout, $0.identity) = (.milliseconds(20), identity) }
            #expect(try await sample.exchange("") == "")
        }
        let sample = try SampleServer { $0.idleTimeout = .milliseconds(20) }
        #expect(try await sample.exchange("GET /a HTTP/1.1\r\nHost: a\r\n\r\n").hasSuffix("</a|>"))
    }

    @Test func dropsAClientThatStopsReading() async throws {
        let sample = try SampleServer { $0.stallTimeout = .milliseconds(50) }
        let client = try await RawClient(port: sample.port, get: "/endless")
        try await eventually { !sample.log.paths.isEmpty && sample.server.connectionCount == 0 }
        #expect(sample.log.errors.isEmpty)
        client.socket.close()
    }

    @Test func turnsAwayConnectionsOverTheLimitUntilThereIsRoom() async throws {
        let sample = try SampleServer { configuration in
            configuration.maximumConnections = 1
            configuration.errorResponse = { status, _ in ServerResponse(status: status, body: .text("custom")) }
        }
        let first = try await RawClient(port: sample.port, get: "/a")
        try await first.read(through: ">")
        #expect(try await curl("-w", " %{http_code}", sample.url("/a")).output == "custom 503")
        first.socket.close()
        try await eventually { sample.server.connectionCount == 0 }
        #expect(try await curl(sample.url("/a")).output == "</a|>")
    }
}
