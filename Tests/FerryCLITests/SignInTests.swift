import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct SignInTests {
    private func guarded() async throws -> FerryFaultyServer {
        let server = try await FerryFaultyServer()
        server.on("*") { request in
            request.headers["Authorization"].map { .reply($0) }
                ?? .reply("", status: 401, headers: ["WWW-Authenticate": "Basic realm=r"])
        }
        return server
    }

    @Test(arguments: [
        ["-u", "bob:a:b"], ["--basic", "-ubob:é"], ["--netrc"], ["--netrc-file", ".netrc"], ["--oauth2-bearer", "t"],
    ])
    func credentialsArriveAsCurlSendsThem(flags: [String]) async throws {
        let (server, home) = (try await guarded(), try TemporaryDirectory())
        try home.write(".netrc", "machine 127.0.0.1 login eve password \"a \\\"b\"\n")
        let (arguments, variables) = (flags + [server.url().absoluteString], ["HOME": home.path, "NETRC": nil])
        let curl = try await ChildProcess.run("curl", ["-f"] + arguments, environment: variables, directory: home.url)
        let ours = try await ferry(["get", "-v"] + arguments, environment: variables, in: home).checked()
        #expect(try ours.output == curl.checked().output)
        #expect(!ours.errors.contains(ours.output))
    }

    @Test func aChallengeWithoutACredentialNamesTheFlags() async throws {
        let server = try await guarded()
        try await ferry(["get", server.url().absoluteString]).expectFailure(22, saying: "401", "--netrc")
    }

    @Test func aMissingPasswordNeedsATerminal() async throws {
        let server = try await guarded()
        try await shell("setsid -w ferry get -u bob \(server.url())").expectFailure(2, saying: "USER:PASSWORD")
    }

    @Test func aProxyComesFromTheFlagOrTheEnvironment() async throws {
        let (server, proxy) = (try await FerryFaultyServer(), try await FerryFaultyServer())
        server.on("*", .reply("direct"))
        proxy.on("*") { .reply("\($0.target) \($0.headers["Proxy-Authorization"] ?? "")") }
        let (url, address) = (server.url("/a?b").absoluteString, "127.0.0.1:\(proxy.port)")
        let cases: [([String], [String: String?])] = [
            (["-x", address, "-U", "a:b"], [:]), ([], ["http_proxy": "http://c:d@\(address)"]),
            (["-U", "a:b"], ["ALL_PROXY": "c:d@\(address)"]), (["-x", ""], ["http_proxy": address]),
            (["-x", address], ["no_proxy": "127.0.0.1"]), (["-x", address, "--noproxy", ""], ["no_proxy": "*"]),
            (["--noproxy", "a,127.0.0.0/8"], ["http_proxy": address]), ([], ["HTTP_PROXY": address]),
        ]
        for (flags, variables) in cases {
            let curl = try await ChildProcess.run("curl", flags + [url], environment: variables).checked()
            #expect(try await ferry(["get"] + flags + [url], environment: variables).output == curl.output, "\(flags)")
        }
    }

    @Test func certificatesPinsAndVersionsReachTheHandshake() async throws {
        let nginx = try await Nginx(
            server: "ssl_verify_client optional; location = / { return 200 $ssl_client_s_dn/$ssl_protocol; }")
        let pki = nginx.pki
        let start = ["get", nginx.url("/", on: .tls).absoluteString, "--cacert", pki.ca.path]
        let key = try await ChildProcess.run("openssl", ["pkey", "-pubout", "-in", pki.key(.good).path]).checked()
        let pins = try [pki.ca, pki.certificate(.good)].map {
            try FerryPublicKeyPin(keyOrCertificate: Data(contentsOf: $0))
        }
        for flags in [
            ["--cert", "\(pki.clientPKCS12.path):\(TestPKI.passphrase)", "--tlsv1.3"]
                + ["--pinnedpubkey", try nginx.root.write("key.pem", key.output).path],
            ["--cert", pki.certificate(.client).path, "--key", pki.encryptedClientKey.path, "--tlsv1.2"]
                + ["--pass", TestPKI.passphrase, "--pinnedpubkey", "\(pins[0]);\(pins[1])"],
        ] {
            #expect(try await ferry(start + flags).checked().output == "CN=client/TLSv1.3")
        }
        try await ferry(start + ["-k", "--pinnedpubkey", "\(pins[0])"]).expectFailure(90, saying: "\(pins[1])")
        try await ferry(start + ["--pinnedpubkey", "sha256//short"]).expectFailure(2, saying: "--pinnedpubkey")
    }
}
