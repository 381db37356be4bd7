import Ferry
import FerryCore
import FerryTestSupport
import Foundation
import Testing

@testable import FerryFTP

@Suite struct WaitingTests {
    @Test func theLimitIsSixUnlessTheUserChangedIt() {
        var configuration = FerrySession.Configuration()
        #expect(ConnectionSettings(configuration.connectionSettings).maximumConnectionsPerHost == 6)
        configuration.maximumConnectionsPerHost = 20
        #expect(ConnectionSettings(configuration.connectionSettings).maximumConnectionsPerHost == 20)
    }

    @Test func aQueueThatDoesNotMoveTimesOut() async throws {
        let server = try await Server.pyftpdlib()
        let session = try await server.session { $0.maximumConnectionsPerHost = 1 }
        let content = sample(3_000_000)
        try server.put("file", content)
        let error = await expectFailure(.idleTimedOut) {
            try await session.stream(FerryRequest(url: server.url())) { response in
                var copy = FerryRequest(url: try server.url("copy"), method: .put)
                copy.timeouts.idle = .milliseconds(200)
                return try await session.upload(for: copy, from: response.body)
            }
        }
        #expect(error?.message.contains("maximumConnectionsPerHost") == true)
        #expect(try await session.data(from: server.url()).body == content)
    }

    @Test func aQueueBehindAMovingTransferWaits() async throws {
        let server = try await Server.scripted("drip")
        let session = try await server.session {
            $0.maximumConnectionsPerHost = 1
            $0.timeouts.idle = .seconds(1.5)
        }
        async let first = session.data(from: server.url())
        try await server.waitForLog(of: "RETR")
        async let second = session.data(from: server.url())
        try await Task.sleep(for: .seconds(2.2))
        try server.root.write("done", "")
        #expect(try await first.body.count > 10)
        #expect(try await second.body.count == 10)
    }

    @Test func aQueueThatMovesWaits() async throws {
        let pool = ConnectionPool(limit: 1, lifetime: .seconds(1))
        let origin = Origin(scheme: "ftp", host: "files.test", port: nil)
        var request = FerryRequest(url: try #require(URL(string: "ftp://files.test/")))
        request.timeouts.idle = .seconds(1.5)
        try await withThrowingDiscardingTaskGroup { [request] group in
            for _ in 0..<40 {
                group.addTask {
                    let slot = try await pool.slot(at: origin, for: request)
                    try await Task.sleep(for: .milliseconds(50))
                    withExtendedLifetime(slot) {}
                }
            }
        }
    }

    /// The server stops the client for longer than the timeout, and replies meanwhile.
    @Test(arguments: [("stop at login", "--connect-timeout"), ("stop at data", "--idle-timeout")])
    func timeInWhichTheProcessWasStoppedDoesNotCount(fault: String, flag: String) async throws {
        let server = try await Server.scripted(fault)
        let process = try ChildProcess(
            TestProcess.builtProduct("ferry").path, ["get", flag, "2", server.base + "file"])
        try server.root.write("pid", "\(process.pid)")
        #expect(try await process.wait().checked().output == "0123456789")
        withExtendedLifetime(server) {}
    }
}
