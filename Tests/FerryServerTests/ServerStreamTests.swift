import FerryCore
import FerryServer
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@LoopActor
@Suite struct ServerStreamTests {
    let sample: SampleServer

    init() throws { sample = try SampleServer() }

    func listener() async throws -> RawClient {
        let count = sample.log.writers.count
        let client = try await RawClient(port: sample.port, get: "/hold")
        try await client.read(through: "\r\n\r\n")
        try await eventually { sample.log.writers.count > count }
        return client
    }

    @Test func aQuietStreamEndsWhenItsClientGoes() async throws {
        let (leaving, crashing, staying) = (try await listener(), try await listener(), try await listener())
        leaving.socket.close()
        crashing.socket.reset()
        try await eventually { sample.log.endedStreams == 2 }
        #expect(sample.log.writers.map { $0.push(Data("hi".utf8)) } == [false, false, true])
        #expect(try await staying.read(through: "hi\r\n") == "2\r\nhi\r\n")
        #expect(sample.log.errors.isEmpty && sample.server.connectionCount == 1)
    }

    @Test func aListenerThatStopsReadingIsDroppedAndTheOthersMissNothing() async throws {
        let (deaf, keen) = (try await listener(), try await listener())
        let message = try await generated(0x40000)
        var isDeafKept = true
        for _ in 0..<400 where isDeafKept {
            isDeafKept = sample.log.writers[0].push(message)
            #expect(sample.log.writers[1].push(message))
            #expect(try await keen.socket.read(exactly: message.count + 9) == "40000\r\n".utf8 + message + "\r\n".utf8)
        }
        #expect(!isDeafKept)
        try await eventually { sample.log.endedStreams == 1 }
        deaf.socket.close()
    }

    @Test func aPushLargerThanTheKernelHoldsArrivesWhole() async throws {
        let client = try await listener()
        let message = try await generated(0x800000)
        #expect(sample.log.writers[0].push(message))
        try await client.read(through: "800000\r\n")
        #expect(try await client.socket.read(exactly: message.count, timeout: .seconds(30)) == message)
    }

    @Test func aReleasedStreamEndsProperlyAndItsWriterIsSpent() async throws {
        let client = try await listener()
        sample.log.writers[0].release()
        #expect(try await client.read(through: "\r\n\r\n") == "0\r\n\r\n")
        try await eventually { sample.log.endedStreams == 1 }
        #expect(!sample.log.writers[0].push(Data("late".utf8)))
        try await client.send("GET /a HTTP/1.1\r\nHost: a\r\n\r\n")
        #expect(try await client.read(through: "</a|>").hasPrefix("HTTP/1.1 200"))
    }

    @Test func shuttingDownFinishesWhatIsUnderWay() async throws {
        let streaming = try await listener()
        let idle = try await RawClient(port: sample.port, get: "/a")
        try await idle.read(through: ">")
        let busy = try await RawClient(port: sample.port, get: "/gate")
        try await eventually { sample.log.paths.contains("/gate") }
        let shutdown = Task { await sample.server.shutDown(grace: .seconds(999)) }
        #expect(try await idle.readToEnd() == "")
        #expect(try await streaming.readToEnd() == "0\r\n\r\n")
        sample.log.gate.settle(.success(()))
        let reply = try await busy.readToEnd()
        #expect(reply.hasSuffix("Connection: close\r\n\r\nlate"))
        await shutdown.value
        #expect(sample.server.connectionCount == 0)
    }

    @Test func shuttingDownCancelsWhatOutlastsItsGrace() async throws {
        let busy = try await RawClient(port: sample.port, get: "/gate")
        try await eventually { sample.log.paths.contains("/gate") }
        await sample.server.shutDown(grace: .milliseconds(10))
        #expect(try await busy.readToEnd() == "")
        #expect(sample.log.gate.isSettled && sample.log.errors.isEmpty)
    }

    @Test func anHTTP10BodyThatShutdownCutsOffNeverLooksWhole() async throws {
        let client = try await RawClient(port: sample.port, sending: "GET /endless HTTP/1.0\r\n\r\n")
        try await client.read(through: "\r\n\r\n")
        await sample.server.shutDown(grace: .zero)
        let error = await #expect(throws: FerryError.self) { try await client.readToEnd() }
        #expect(error?.code == .connectionLost)
    }

    @Test func leavesNoDescriptorBehind() async {
        await #expect(processExitsWith: .success) { try await abandonRequests() }
    }
}

@LoopActor private func abandonRequests() async throws {
    let before = try TestProcess.openDescriptors().values.count { $0.hasPrefix("socket:") }
    let sample = try SampleServer()
    var random = SeededGenerator(seed: 3)
    for round in 0..<300 {
        let path = ["/echo", "/collect", "/hold", "/endless", "/upgrade", "/a"][round % 6]
        let request =
            "PUT \(path) HTTP/1.1\r\nHost: a\r\nContent-Length: 20\r\n\r\n" + String(repeating: "x", count: 20)
        let part = request.utf8.dropLast(Int.random(in: 0...30, using: &random))
        let client = try await RawClient(port: sample.port, sending: String(decoding: part, as: UTF8.self))
        if Bool.random(using: &random) { _ = try? await client.socket.read(timeout: .milliseconds(1)) }
        if Bool.random(using: &random) { client.socket.reset() } else { client.socket.close() }
    }
    try await eventually { try TestProcess.openDescriptors().values.count { $0.hasPrefix("socket:") } == before + 1 }
    try await eventually { sample.log.endedStreams == sample.log.writers.count }
    #expect(sample.log.paths.count > 100 && sample.log.errors.isEmpty)
}
