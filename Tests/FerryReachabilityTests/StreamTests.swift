import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@Suite struct StreamTests {
    private func everything(from stream: FerrySocketStream) async throws -> Data {
        var whole = Data()
        for try await chunk in stream { whole.append(chunk) }
        return whole
    }

    private func pair() async throws -> (client: FerrySocketStream, server: FerrySocketStream) {
        let listener = try await FerrySocketListener.listen(on: ip("127.0.0.1"))
        let client = try await FerrySocketStream.connect(to: [try #require(listener.localAddress)])
        return (client, try #require(try await listener.accept()))
    }

    @Test(arguments: ["TCP4:127.0.0.1", "TCP6:[::1]", "OPENSSL:localhost"])
    func servesSocat(target: String) async throws {
        let pki = try await TestPKI.shared
        let listener = try await FerrySocketListener.listen(on: ip(target.hasPrefix("TCP6") ? "::1" : "127.0.0.1"))
        let port = try #require(listener.localAddress?.port)
        let isSecure = target.hasPrefix("OPENSSL")
        let sent = Data((0..<300_000).map { UInt8($0 % 251) })
        let client = try ChildProcess(
            "socat", ["-t30", "-", "\(target):\(port)" + (isSecure ? ",pf=ip4,cafile=\(pki.ca.path)" : "")], input: sent
        )

        let stream = try #require(try await listener.accept())
        #expect(stream.localAddress?.port == port && stream.remoteAddress?.address == stream.localAddress?.address)
        if isSecure {
            try await stream.startTLS(
                as: FerryTLSServer(
                    certificateChain: Data(contentsOf: pki.certificate(.good)),
                    privateKey: Data(contentsOf: pki.key(.good))))
        }
        try await stream.write(try await stream.read(exactly: sent.count))
        try await stream.finishWriting()
        #expect(try await client.wait().checked().outputData == sent)
        #expect(try await stream.read() == nil)
    }

    @Test func verifiesAPythonServerAndNoticesACutEnd() async throws {
        let pki = try await TestPKI.shared
        let server = try await PythonServer(
            script: """
                import socket, ssl, sys
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(sys.argv[1], sys.argv[2])
                context.set_alpn_protocols(["echo"])
                listener = socket.create_server(("127.0.0.1", 0))
                print(listener.getsockname()[1])
                while True:
                    try:
                        with context.wrap_socket(listener.accept()[0], server_side=True) as peer:
                            word = peer.recv(99)
                            peer.sendall(word.upper())
                            if word == b"clean":
                                peer.unwrap()
                    except OSError:
                        pass
                """, arguments: [pki.certificate(.good).path, pki.key(.good).path])
        let port = UInt16(server.port)
        var tls = FerryTLSConfiguration()
        tls.roots = .file(pki.unrelatedCA)
        #expect(
            await failure { try await FerrySocketStream.connect(to: "127.0.0.1", port: port, tls: tls) }
                == .certificateUntrusted)

        tls.roots = .file(pki.ca)
        let clean = try await FerrySocketStream.connect(to: "127.0.0.1", port: port)
        try await clean.startTLS(host: "LocalHost", configuration: tls, applicationProtocols: ["echo"])
        #expect(await clean.applicationProtocol == "echo")
        try await clean.write(bytes("clean"))
        #expect(try await everything(from: clean) == bytes("CLEAN"))
        clean.close()

        let cut = try await FerrySocketStream.connect(to: "127.0.0.1", port: port, tls: tls)
        try await cut.write(bytes("cut"))
        #expect(try await cut.read(exactly: 3) == bytes("CUT"))
        #expect(await failure { try await cut.read() } == .connectionLost)
        withExtendedLifetime(server) {}
    }

    @Test func concurrentWritesStayWhole() async throws {
        let (client, server) = try await pair()
        let size = 4 << 20
        let writers = (0..<3).map { number in
            Task { try await client.write(Data(repeating: UInt8(number), count: size)) }
        }
        for _ in writers {
            let block = try await server.read(exactly: size)
            let isWhole = block == Data(repeating: block[block.startIndex], count: size)
            #expect(isWhole)
        }
        for writer in writers { try await writer.value }
    }

    @Test func aReadThatEndsEarlyLosesNothing() async throws {
        let (client, server) = try await pair()
        try await client.write(bytes("abc"))
        #expect(await failure { try await server.read(exactly: 5, timeout: .milliseconds(30)) } == .idleTimedOut)
        let reader = Task { try await server.read(exactly: 5) }
        reader.cancel()
        await #expect(throws: CancellationError.self) { try await reader.value }
        try await client.write(bytes("de"))
        #expect(try await server.read(exactly: 5) == bytes("abcde"))
        #expect(await failure { try await server.read(upTo: 0) } == .invalidRequest)
    }

    @Test func anAbandonedWriteResetsTheConnection() async throws {
        let (client, server) = try await pair()
        #expect(
            await failure { try await client.write(Data(count: 64 << 20), timeout: .milliseconds(30)) } == .idleTimedOut
        )
        #expect(await failure { try await everything(from: server) } == .connectionLost)
    }

    @Test func closingEndsEveryWait() async throws {
        let (client, server) = try await pair()
        let handshake = Task { await failure { try await client.startTLS(host: "localhost") } }
        #expect(try await server.read(exactly: 1) == Data([22]))
        client.close()
        #expect(await handshake.value == .connectionLost)

        let (silent, other) = try await pair()
        #expect(await failure { try await other.startTLS(host: "a", timeout: .milliseconds(20)) } == .connectTimedOut)
        withExtendedLifetime(silent) {}

        let folder = try TemporaryDirectory()
        let listener = try await FerrySocketListener.listen(onUnixSocket: folder.file("s").path)
        _ = try await FerrySocketStream.connect(toUnixSocket: folder.file("s").path)
        #expect(try await listener.accept()?.read() == nil)
        let waiting = Task { try await listener.accept() }
        listener.close()
        #expect(try await waiting.value == nil)
        withExtendedLifetime(folder) {}
    }
}
