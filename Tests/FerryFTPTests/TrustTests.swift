import Ferry
import FerryTestSupport
import Foundation
import Synchronization
import Testing

@testable import FerryFTP

@Suite struct TrustTests {
    @Test func theHandlerIsAskedUntilAPasswordIsAcceptedAndStored() async throws {
        let (server, folder) = (try await Server.pyftpdlib(guarded: true), try TemporaryDirectory())
        let store = FerryCredentialFile(url: folder.file("credentials"))
        let failures = Mutex<[Int]>([])
        await expectFailure(.loginDenied) { try await server.session().data(from: server.url("")) }
        let session = try await server.session {
            $0.credentialStore = store
            $0.challengeHandler = { challenge in
                failures.withLock { $0.append(challenge.previousFailureCount) }
                let password = challenge.previousFailureCount == 0 ? "wrong" : "wonder"
                return .use(FerryCredential(user: "alice", password: password), persistence: .permanent)
            }
        }
        for _ in 0..<2 { _ = try await session.data(from: server.url("")) }
        #expect(failures.withLock { $0 } == [0, 1])
        #expect(try await server.session { $0.credentialStore = store }.data(from: server.url("")).status == 200)

        // The connection that is signed in must not serve another password.
        var request = FerryRequest(url: try server.url(""))
        let plain = try await server.session()
        request.credential = FerryCredential(user: "alice", password: "wonder")
        _ = try await plain.data(for: request)
        request.credential = FerryCredential(user: "alice", password: "guess")
        await expectFailure(.loginDenied) { try await plain.data(for: request) }
    }

    @Test(arguments: [
        (TestPKI.Leaf.selfSigned, FerryError.Code.certificateUntrusted), (.expired, .certificateExpired),
        (.wrongHost, .certificateWrongHost),
    ])
    func badCertificatesAreRefused(leaf: TestPKI.Leaf, code: FerryError.Code) async throws {
        let server = try await Server.vsftpd(certificate: leaf)
        await expectFailure(code) { try await server.session().data(from: server.url("")) }
        #expect(try await server.session { $0.tls.verifiesServer = false }.data(from: server.url("")).status == 200)
    }

    @Test func rootsAndPinsAreTheSessions() async throws {
        let (server, pki) = (try await Server.vsftpd(certificate: .good), try await TestPKI.shared)
        func load(_ adjust: (inout FerryTLSConfiguration) throws -> Void) async throws {
            _ = try await server.session { try adjust(&$0.tls) }.data(from: server.url(""))
        }
        let der = try await ChildProcess.run("openssl", ["x509", "-in", pki.ca.path, "-outform", "der"]).outputData
        try await load { $0.roots = .system + .directory(pki.caDirectory) }
        try await load { $0.roots = .file(pki.unrelatedCA) + .data(der) }
        await expectFailure(.certificateUntrusted) { try await load { $0.roots = .system } }

        let line = "openssl pkey -in \"$0\" -pubout -outform der | openssl dgst -sha256 -binary | base64"
        let hash = try await ChildProcess.run("sh", ["-c", line, pki.key(.good).path]).output.dropLast()
        try await load { $0.pins["127.0.0.1"] = [try FerryPublicKeyPin("sha256//\(hash)")] }
        let other = try FerryPublicKeyPin("sha256//" + Data(count: 32).base64EncodedString())
        await expectFailure(.pinMismatch) {
            try await load { ($0.verifiesServer, $0.pins["*"]) = (false, [other]) }
        }
        let refusal = await expectFailure(.unsupportedSetting) { try await load { $0.trustHandler = { _ in .accept } } }
        #expect(refusal?.message.contains("trustHandler") == true)
    }

    @Test(arguments: [false, true]) func theSessionsTrustPassesThroughAWrapper(makesNewRequest: Bool) async throws {
        struct Wrapper: FerryTransport {
            let inner: FerryFTPTransport
            let makesNewRequest: Bool

            func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
                try await inner.send(makesNewRequest ? FerryRequest(url: request.url) : request)
            }
        }
        let server = try await Server.vsftpd(certificate: .good)
        func load(pins: [FerryPublicKeyPin]?) async throws {
            let session = try await server.session {
                $0.schemes[try #require(server.url("").scheme)] = Wrapper(
                    inner: FerryFTPTransport(options: server.options), makesNewRequest: makesNewRequest)
                $0.tls.pins["*"] = pins
            }
            _ = try await session.data(from: server.url(""))
        }
        try await load(pins: nil)
        let other = try FerryPublicKeyPin("sha256//" + Data(count: 32).base64EncodedString())
        await expectFailure(.pinMismatch) { try await load(pins: [other]) }
    }

    @Test func requiredTLSSendsNoPasswordWithoutIt() async throws {
        var server = try await Server.scripted("none")
        server.options.requiresTLS = true
        await expectFailure(.tlsUnavailable) { try await server.session().data(from: server.url()) }
        try await server.waitForLog(of: "AUTH")
        #expect(!server.log.contains("USER"))
    }

    @Test func aSettingThatCannotBeHonouredIsNamed() async throws {
        let server = try await Server.scripted("none")
        let session = try await server.session { $0.unixSocketPath = server.root.file("socket").path }
        let error = await expectFailure(.unsupportedSetting) { try await session.data(from: server.url()) }
        #expect(error?.message.contains("unixSocketPath") == true)
    }

    @Test func knownHostsAreReadAsOpenSSHReadsThem() async throws {
        var server = try await Server.start(.sshd)
        let home = try #require(server.home)
        server.options.hostKeys = .knownHosts(home.file("hosts"))
        func key(_ name: String) throws -> String {
            String(decoding: try home.read(name), as: UTF8.self).split(separator: " ").prefix(2).joined(separator: " ")
        }
        func load(_ text: String, as encoding: String.Encoding = .utf8, hashed: Bool = false) async throws {
            let file = try home.write("hosts", try #require(text.data(using: encoding)))
            if hashed { try await ChildProcess.run("ssh-keygen", ["-Hf", file.path]).checked() }
            _ = try await server.session().data(from: server.url(""))
        }
        let (name, ours, second) = (
            "[127.0.0.1]:\(try server.url().port ?? 0)", try key("host.pub"), try key("ecdsa.pub")
        )
        try await load("other.test \(second)\n\(name) \(ours)\n", hashed: true)
        try await load("\(name) \(second)\n", hashed: true)
        try await load("junk\r\n\r\n\(name)\t\(ours)\r\n", as: .utf16)
        try await load("a.test,127.0.?.* \(ours)")
        try await load("@revoked * \(ours)\n\(name) \(ours)\n\(name) \(second)")
        await expectFailure(.hostKeyMismatch) { try await load("\(name) \(ours)\n@revoked * \(ours)") }
        await expectFailure(.hostKeyMismatch) { try await load("127.0.0.1 \(ours)\n\(name) \(try key("other.pub"))") }
        for hosts in ["127.*,!127.0.0.1", "#,*", "@cert-authority *", "[127.0.0.1]:1"] {
            await expectFailure(.hostKeyUnknown) { try await load("\(hosts) \(ours)") }
        }
    }

    @Test func hostKeysAreVerified() async throws {
        let server = try await Server.start(.sshd)
        let home = try #require(server.home)
        func load(_ keys: FerrySSHHostKeys, key: String = ".ssh/id_ed25519") async throws {
            var server = server
            (server.options.hostKeys, server.options.privateKey) = (keys, .file(home.file(key)))
            _ = try await server.session().data(from: server.url(""))
        }
        func fingerprint(_ name: String) async throws -> FerrySSHHostKeys {
            let output = try await ChildProcess.run("ssh-keygen", ["-lf", home.file(name).path]).output
            return .fingerprint(String(output.split(separator: " ")[1]))
        }
        await expectFailure(.hostKeyUnknown) { try await load(.knownHosts(home.file("absent"))) }
        await expectFailure(.hostKeyMismatch) { try await load(.knownHosts(home.file("wrong_hosts"))) }
        await expectFailure(.hostKeyMismatch) { try await load(fingerprint("other.pub")) }
        await expectFailure(.invalidConfiguration) { try await load(.fingerprint("")) }
        // The server logs every key that is offered to it.
        #expect(!server.log.contains("publickey"))
        for name in ["host.pub", "ecdsa.pub"] { try await load(fingerprint(name)) }
        try await load(.unverified)
        try await server.waitForLog(of: "Accepted publickey")
        await expectFailure(.loginDenied) { try await load(.unverified, key: "other") }
    }

    /// Built with libssh, libcurl skips a placeholder that is not well formed.
    @Test func placeholderKeysAreWellFormed() async throws {
        let lines = HostKeyType.allCases.flatMap(\.placeholders)
        let input = Data(lines.map { $0 + "\n" }.joined().utf8)
        let output = try await ChildProcess.run("ssh-keygen", ["-lf", "-"], input: input).checked().output
        #expect(output.split(separator: "\n").map { $0.prefix { $0 != " " } } == ["256", "256", "384", "521", "2048"])
    }
}
