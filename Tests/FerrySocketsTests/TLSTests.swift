import CFerryOpenSSL
import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

func client(trusting roots: FerryTLSConfiguration.Roots, verifies: Bool = true) -> TLSClient {
    var configuration = FerryTLSConfiguration()
    (configuration.roots, configuration.verifiesServer) = (roots, verifies)
    return TLSClient(configuration: configuration)
}

/// Two ends of a TLS connection, both ours.
@LoopActor
func securePair(
    _ identity: TLSIdentity? = nil, roots: FerryTLSConfiguration.Roots? = nil, offering offer: [String] = []
) async throws -> (AsyncSocket, AsyncSocket) {
    let identity = try identity ?? .loopback()
    let (near, far) = try await socketPair()
    let accepting = Task {
        AsyncSocket(try await TLSServer(identity: identity, protocols: ["b", "a"]).secure(far.detach()))
    }
    let stream = try await client(trusting: roots ?? .data(identity.certificatePEM))
        .secure(near.detach(), host: "localhost", port: 1, protocols: offer)
    return (AsyncSocket(stream), try await accepting.value)
}

extension TLSClient {
    /// Makes one request on 127.0.0.1, whatever `host` is, and gives the stream, closed.
    @discardableResult
    func visit(port: Int, as host: String = "localhost") async throws -> TLSStream {
        let plain = try await SocketStream.connect(toFirstOf: [.loopback(port: UInt16(port))])
        let stream = try await secure(plain, host: host, port: port, protocols: ["http/1.1"])
        let socket = AsyncSocket(stream)
        defer { socket.close() }
        try await socket.write(Data("GET / HTTP/1.0\r\n\r\n".utf8))
        #expect(try await socket.readToEnd().starts(with: "HTTP/1.1 ".utf8))
        return stream
    }
}

@LoopActor
@Suite struct TLSTests {
    @Test func anErrorThatOtherCodeLeftInOpenSSLIsNotTakenForOurs() async throws {
        let (near, far) = try await securePair()
        defer { for end in [near, far] { end.close() } }
        let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: 16, alignment: 1)
        defer { buffer.deallocate() }
        #expect(BIO_new_file("/no/such/file", "r") == nil && ERR_peek_error() != 0)
        near.stream.socket.assumeReadable()
        if case .wouldBlock = try near.stream.read(into: buffer) {} else { Issue.record("Nothing was sent") }
    }

    @Test func aKeyGivenAsItsFileNameIsNotQuoted() async throws {
        let key = URL(filePath: "-----BEGIN PRIVATE KEY-----\nsecret")
        var configuration = FerryTLSConfiguration()
        configuration.clientCertificate = .file(key)
        let error = await #expect(throws: FerryError.self) {
            try await TLSClient(configuration: configuration).prepare()
        }
        #expect(error?.message == "The client certificate is PEM text, where the name of a file is expected")
    }

    @Test(arguments: [
        (TestPKI.Leaf.good, nil), (.behindIntermediate, nil), (.expired, FerryError.Code.certificateExpired),
        (.notYetValid, .certificateNotYetValid), (.wrongHost, .certificateWrongHost),
        (.selfSigned, .certificateUntrusted), (.missingIntermediate, .certificateUntrusted),
        (.client, .certificateUntrusted),
    ])
    func judgesACertificate(leaf: TestPKI.Leaf, code: FerryError.Code?) async throws {
        let nginx = try await Nginx(certificate: leaf)
        let host = leaf == .client ? "client" : "localhost"
        let error = try await failure {
            try await client(trusting: .file(nginx.pki.ca)).visit(port: nginx.port(.tls), as: host)
        }
        #expect(error?.code == code)
        try await client(trusting: .file(nginx.pki.unrelatedCA), verifies: false).visit(port: nginx.port(.tls))
    }

    @Test func matchesNamesAndAddressesAndSendsOnlyNames() async throws {
        let nginx = try await Nginx()
        let (client, port) = (client(trusting: .file(nginx.pki.ca)), nginx.port(.tls))
        for host in ["a.ferry.test.", "127.0.0.1", "::1"] { try await client.visit(port: port, as: host) }
        let names = try await nginx.accessLog(atLeast: 3).map(\.serverName)
        #expect(names == ["a.ferry.test", "", ""])
        for host in ["ferry.test", "a.b.ferry.test", "127.0.0.2", "localhost.test"] {
            #expect(try await failure { try await client.visit(port: port, as: host) }?.code == .certificateWrongHost)
        }
        for host in [".ferry.test", "", "localhost\0.test"] {
            #expect(try await failure { try await client.visit(port: port, as: host) }?.code == .invalidURL)
        }
    }

    @Test(arguments: ["TLSv1.2", "TLSv1.3"])
    func resumesASessionWithTheSameServerOnly(version: String) async throws {
        let nginx = try await Nginx(server: "ssl_protocols \(version);")
        let client = client(trusting: .file(nginx.pki.ca))
        for host in ["localhost", "localhost", "localhost", "a.ferry.test"] {
            #expect(try await client.visit(port: nginx.port(.tls), as: host).connection.version == version)
        }
        #expect(try await nginx.accessLog(atLeast: 4).map(\.tlsSessionWasReused) == [false, true, true, false])
    }

    @Test(arguments: [
        (Nginx.Listener.http2, ["h2", "http/1.1"], "h2" as String?), (.tls, ["h2", "http/1.1"], "http/1.1"),
        (.http2, [], nil),
    ])
    func negotiatesAProtocol(listener: Nginx.Listener, offer: [String], choice: String?) async throws {
        let nginx = try await Nginx()
        let plain = try await SocketStream.connect(toFirstOf: [.loopback(port: UInt16(nginx.port(listener)))])
        let stream = try await client(trusting: .file(nginx.pki.ca)).secure(
            plain, host: "localhost", port: 1, protocols: offer)
        #expect(stream.applicationProtocol == choice)
        stream.close()
    }

    @Test func saysWhenThePeerSpeaksNoTLSOrHangsUp() async throws {
        let nginx = try await Nginx()
        let client = client(trusting: .file(nginx.pki.ca))
        #expect(
            try await failure { try await client.visit(port: nginx.port(.plain)) }?.message.contains("speak TLS")
                == true)
        let near = try await socketPair().0
        let error = try await failure {
            try await client.secure(near.detach(), host: "localhost", port: 1, protocols: [])
        }
        #expect(error?.message == "The peer closed the connection during the TLS handshake")
    }

    @Test func cancellingAHandshakeClosesTheSocket() async throws {
        let (near, far) = try await socketPair()
        let roots = try await TestPKI.shared.ca
        let handshake = Task {
            try await client(trusting: .file(roots)).secure(near.detach(), host: "localhost", port: 1, protocols: [])
        }
        _ = try await far.read()
        handshake.cancel()
        await #expect(throws: CancellationError.self) { try await handshake.value }
        #expect(try await far.read(timeout: .seconds(30)) == nil)
    }

    @Test func aDamagedRecordIsAnErrorAfterTheGoodOnes() async throws {
        let (near, far) = try await securePair()
        try await far.write(Data("good".utf8))
        let forged: [UInt8] = [23, 3, 3, 0, 32] + Array(repeating: 0, count: 32)
        #expect(try forged.withUnsafeBytes { try far.stream.socket.write($0) } == forged.count)
        #expect(try await near.read(exactly: 4) == Data("good".utf8))
        #expect(try await failure { try await near.read(timeout: .seconds(30)) }?.code == .tlsFailed)
        #expect(try await failure { try await near.write(Data("more".utf8)) }?.code == .tlsFailed)
        far.close()
    }

    @Test func aPeerThatStopsSendingWithoutNoticeCanStillBeAnswered() async throws {
        let (near, far) = try await securePair()
        far.stream.socket.finishWriting()
        #expect(try await near.readToEnd().isEmpty && !near.isEndVouchedFor)
        try await near.write(Data("answer".utf8))
        near.stream.finishWriting()
        #expect(try await far.readToEnd() == Data("answer".utf8) && far.isEndVouchedFor)
        for end in [near, far] { end.close() }
    }

    @Test func aServerWithoutACertificateIsRefusedThoughTheSystemAllowsAnonymousCiphers() async {
        await #expect(processExitsWith: .success) {
            let folder = try TemporaryDirectory()
            let file = try folder.write(
                "openssl.cnf",
                """
                openssl_conf = start
                [start]
                ssl_conf = tls
                [tls]
                system_default = anonymous
                [anonymous]
                CipherString = aNULL:@SECLEVEL=0
                MaxProtocol = TLSv1.2

                """)
            setenv("OPENSSL_CONF", file.path, 1)
            #expect(try await failure { try await securePair() }?.message == "localhost sent no certificate")
            withExtendedLifetime(folder) {}
        }
    }

    @Test func ourServerChoosesItsOwnFavouriteProtocolOrRefuses() async throws {
        #expect(try await (securePair(offering: ["a", "b"]).0.stream as? TLSStream)?.applicationProtocol == "b")
        #expect(try await failure { try await securePair(offering: ["c"]) }?.code == .tlsFailed)
    }

    @Test func aProcessMayExitInTheMiddleOfHandshakes() async {
        await #expect(processExitsWith: .success) {
            // Registered first and so run last: it gives the loop time to trip over whatever exit has freed.
            atexit { usleep(50_000) }
            _ = try await securePair()
            Task {
                // A failure ends the process with another status, as a crash would.
                do { while true { _ = try await securePair() } } catch { _exit(1) }
            }
        }
    }

    @Test func anIdentityNeedsItsOwnUnencryptedKey() async throws {
        let pki = try await TestPKI.shared
        let chain = try Data(contentsOf: pki.certificate(.client))
        for (key, words) in [
            (pki.key(.good), "does not belong"), (pki.encryptedClientKey, "unencrypted"), (pki.ca, "key"),
        ] {
            let error = try await failure {
                try TLSIdentity(certificateChain: chain, privateKey: Data(contentsOf: key))
            }
            #expect(error?.code == .invalidConfiguration && error?.message.contains(words) == true)
        }
    }
}
