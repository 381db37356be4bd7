import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// `ferry get -o` on a stream that has no end.
@Suite struct RecordingTests {
    let server: FerryFaultyServer
    let folder: TemporaryDirectory

    init() async throws {
        server = try await FerryFaultyServer()
        folder = try TemporaryDirectory()
        try folder.write("log", "old")
        server.on("/events", .openEvents("data: a\n\n"))
        server.acceptWebSocket(at: "/socket", then: .raw(Data(frame(0x81, "data: a".utf8))) + .stall)
    }

    func record(_ kind: String, _ flags: [String] = []) throws -> ChildProcess {
        let source = kind == "socket" ? ["ws://127.0.0.1:\(server.port)/socket"] : [kind, "\(server.url("/events"))"]
        return try startGet(["-o", folder.file("log").path] + flags + source)
    }

    func isRecorded() throws -> Bool {
        try folder.read("log").starts(with: "data: a\n".utf8) && folder.names() == ["log"]
    }

    @Test(arguments: ["--events", "--no-events", "socket"], [SIGINT, SIGKILL])
    func aSignalKeepsTheRecording(kind: String, signal: Int32) async throws {
        let process = try record(kind)
        try await process.waitUntil("record") { try isRecorded() }
        #expect(try await process.stop(with: signal).status == 128 + signal)
        #expect(try isRecorded())
    }

    @Test(arguments: ["--events", "--no-events", "socket"]) func theTimeLimitKeepsTheRecording(kind: String)
        async throws
    {
        #expect(try await record(kind, ["-m", "2", "--retry", "2"]).wait().status == 28)
        #expect(try isRecorded() && server.requests.count == 1)
    }

    @Test func aHandshakeThatTimesOutIsRetried() async throws {
        server.on(request: 1, .stall)
        let process = try record("socket", ["-m", "1", "--retry", "3", "--retry-delay", "0.01"])
        try await process.waitUntil("record") { try isRecorded() }
    }

    @Test func aStreamThatNeverOpensFailsAndLeavesTheOldFile() async throws {
        let port = try ReservedPort()
        let words = ["--events", "-o", folder.file("log").path, "http://127.0.0.1:\(port.number)/"]
        #expect(try await startGet(words).wait().status == 7)
        #expect(try folder.read("log") == Data("old".utf8) && folder.names() == ["log"])
    }
}
