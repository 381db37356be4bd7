import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@LoopActor
@Suite struct SocketTests {
    @Test(arguments: ["tcp", "unix", "abstract", "tls"])
    func carriesMoreThanTheKernelHoldsInBothDirectionsAtOnce(kind: String) async throws {
        let directory = try TemporaryDirectory()
        let (client, server) =
            switch kind {
            case "tcp": try await socketPair()
            case "tls": try await securePair()
            default: try await socketPair(at: .unix(path: (kind == "unix" ? "" : "\0") + directory.file("s").path))
            }
        var random = SeededGenerator(seed: 1)
        let block = Data((0..<9973).map { _ in UInt8.random(in: 0...255, using: &random) })
        let sent = (0..<1200).reduce(into: Data()) { whole, _ in whole.append(block) }
        let echo = Task {
            while let bytes = try await server.read() { try await server.write(bytes) }
            server.close()
        }
        let writing = Task {
            try await client.write(sent)
            client.stream.finishWriting()
        }
        #expect(try await client.readToEnd() == sent)
        #expect(client.isEndVouchedFor)
        _ = try await (echo.value, writing.value)
    }

    @Test func aResetNeverPassesForAnEnd() async throws {
        let (client, server) = try await socketPair()
        server.reset()
        try await eventually { client.stream.socket.isPeerDone }
        #expect(try await failure { try await client.write(Data([1])) }?.code == .connectionLost)
        #expect(try await failure { try await client.read() }?.code == .connectionLost)
    }

    @Test func readsExactlyAndPutsBack() async throws {
        let (client, server) = try await socketPair()
        try await server.write(Data([1, 2, 3]))
        server.close()
        #expect(try await client.read(exactly: 2) == Data([1, 2]))
        client.unread(Data([8, 9]))
        #expect(try await client.read(upTo: 1) == Data([8]))
        #expect(try await client.read(exactly: 2) == Data([9, 3]))
        #expect(try await failure { try await client.read(exactly: 1) }?.code == .connectionLost)
    }

    @Test func aWaitEndsByTimeoutCancellationOrClosing() async throws {
        let (client, server) = try await socketPair()
        #expect(try await failure { try await client.read(timeout: .milliseconds(5)) }?.code == .idleTimedOut)
        let (cancelled, closed) = (Task { try await client.read() }, Task { try await client.read() })
        await Task.yield()
        cancelled.cancel()
        await #expect(throws: CancellationError.self) { try await cancelled.value }
        client.close()
        #expect(try await failure { try await closed.value }?.code == .connectionLost)
        #expect(try await server.read() == nil)
    }

    @Test func twoWaitsEachKeepTheirOwnTimeout() async throws {
        let (client, server) = try await socketPair()
        let short = Task { try await client.read(timeout: .milliseconds(10)) }
        let long = Task { try await client.read(timeout: .milliseconds(40)) }
        let endless = Task { try await client.read() }
        #expect(try await failure { try await short.value }?.code == .idleTimedOut)
        #expect(try await failure { try await long.value }?.code == .idleTimedOut)
        try await server.write(Data([1]))
        #expect(try await endless.value == Data([1]))
    }

    @Test func droppingASocketClosesIt() async throws {
        let client = try await socketPair().0
        #expect(try await client.read(timeout: .seconds(30)) == nil)
    }

    @Test func writingToAClosedPeerRaisesNoSIGPIPE() async {
        await #expect(processExitsWith: .success) { try await writeToClosedPeers() }
    }

    @Test func aChildProcessInheritsNoDescriptor() async {
        await #expect(processExitsWith: .success) { try await startAChildWithSocketsOpen() }
    }

    @Test func aListenerOutlastsAShortageOfDescriptors() async {
        await #expect(processExitsWith: .success) { try await acceptWithoutDescriptors() }
    }
}

@LoopActor private func writeToClosedPeers() async throws {
    for (client, server) in [try await socketPair(), try await securePair()] {
        // The loop's thread blocks signals, which would hide one that a caller's thread gets on a borrowed turn.
        var signals = sigset_t()
        sigemptyset(&signals)
        pthread_sigmask(SIG_SETMASK, &signals, nil)
        signal(SIGPIPE, SIG_DFL)
        server.close()
        for _ in 0..<2 {
            let error = try await failure { while true { try await client.write(Data(count: 1000)) } }
            #expect(error?.code == .connectionLost)
        }
    }
}

@LoopActor private func acceptWithoutDescriptors() async throws {
    let listener = try Listener(at: .loopback(port: 0))
    let client = AsyncSocket(try await SocketStream.connect(toFirstOf: [listener.address]))
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    var usual = rlimit()
    getrlimit(resource, &usual)
    var none = rlimit(rlim_cur: 0, rlim_max: usual.rlim_max)
    setrlimit(resource, &none)
    let accepting = Task { try await listener.accept() }
    let error = try await failure { try await SocketStream.connect(toFirstOf: [listener.address]) }
    try await Promise<Void>().value(until: Uptime.now.after(.milliseconds(30)))
    setrlimit(resource, &usual)
    #expect(error?.code == .systemLimitReached)
    try await AsyncSocket(try #require(try await accepting.value)).write(Data([1]))
    #expect(try await client.read() == Data([1]))
}

@LoopActor private func startAChildWithSocketsOpen() async throws {
    // The test runner passes on descriptors of its own.
    let inherited = Set(try TestProcess.openDescriptors().values.filter { $0.hasPrefix("socket:") })
    let listener = try Listener(at: .loopback(port: 0))
    let (client, server) = try await socketPair()
    let ours = Set(try TestProcess.openDescriptors().values.filter { !$0.hasPrefix("pipe:") && !$0.hasPrefix("/") })
        .subtracting(inherited)
    #expect(ours.isSuperset(of: ["anon_inode:[eventpoll]", "anon_inode:[eventfd]"]))
    #expect(ours.count { $0.hasPrefix("socket:") } == 3)
    let listing = try await ChildProcess.run("ls", ["-l", "/proc/self/fd/"]).checked().output
    #expect(listing.contains("pipe:") && !ours.contains { listing.contains($0) }, "\(listing)")
    for close in [listener.close, client.close, server.close] { close() }
}
