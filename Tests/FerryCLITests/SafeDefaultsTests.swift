import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct SafeDefaultsTests {
    @Test func aReplyThatCameWhileTheProcessWasStoppedIsNoTimeout() async throws {
        let (server, gate) = (try await FerryFaultyServer(), FerryFaultyServer.Gate())
        server.on("/", .wait(for: gate) + .reply("ok"))
        let process = try ChildProcess(ferryPath(), ["get", "-m", "2", server.url().absoluteString])
        _ = try await server.request(1)
        process.send(SIGSTOP)
        gate.open()
        try await Task.sleep(for: .milliseconds(2500))
        process.send(SIGCONT)
        #expect(try await process.wait().checked().output == "ok")
    }

    @Test(arguments: [("TLSv1.3", false), ("TLSv1.2", true)])
    func theSystemsMinimumVersionOfTLSHolds(minimum: String, succeeds: Bool) async throws {
        let nginx = try await Nginx(
            server: "ssl_protocols TLSv1.2; location = / { return 200 $ssl_protocol; }")
        let file = try nginx.root.write(
            "openssl.cnf",
            "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\nMinProtocol = \(minimum)\n")
        let result = try await ferry(
            ["get", "--tlsv1.2", "--cacert", nginx.pki.ca.path, nginx.url("/", on: .tls).absoluteString],
            environment: ["OPENSSL_CONF": file.path])
        #expect(result.output == (succeeds ? "TLSv1.2" : "") && (result.status == 0) == succeeds, "\(result)")
    }

    @Test(arguments: [
        ["-u", "bob:a"], ["--basic", "--netrc-file", "netrc"], ["--netrc-file", "netrc"], ["--digest", "-u", "bob:a"],
        ["--anyauth", "-u", "bob:a"],
    ])
    func aServerThatNeverAsksSeesWhatCurlSends(flags: [String]) async throws {
        let (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("/") { .reply($0.headers["Authorization"] ?? "anonymous") }
        try folder.write("netrc", "machine 127.0.0.1 login eve password b\n")
        let arguments = flags + [server.url().absoluteString]
        let curl = try await ChildProcess.run("curl", arguments, directory: folder.url).checked()
        #expect(try await ferry(["get"] + arguments, in: folder).checked().output == curl.output)
    }

    @Test func secretsAndBodiesFollowARedirectOnlyWhenItIsTrusted() async throws {
        let (near, far) = (try await FerryFaultyServer(), try await FerryFaultyServer())
        near.on("/", .reply(status: 307, headers: ["Location": far.url().absoluteString]))
        far.on("/") { .reply("\($0.headers["X-Api-Key"] ?? "-") \($0.headers["Authorization"] ?? "-") \($0.text)") }
        let get = ["get", "-H", "X-Api-Key: k", "-u", "a:b", near.url().absoluteString]
        #expect(try await ferry(get).checked().output == "- - ")
        try await ferry(get + ["-d", "x"]).expectFailure(1, saying: far.url().absoluteString, "--location-trusted")
        #expect(try await ferry(get + ["-d", "x", "--location-trusted"]).checked().output == "k Basic YTpi x")
    }

    @Test func aRedirectLeavesTLSOnlyWhenThatIsAllowed() async throws {
        let (secure, plain) = (try await FerryFaultyServer(.init(tls: .selfSigned)), try await FerryFaultyServer())
        secure.on("/", .reply(status: 302, headers: ["Location": plain.url().absoluteString]))
        plain.on("/", .reply("plain"))
        let get = ["get", "-k", secure.url().absoluteString]
        try await ferry(get).expectFailure(1, saying: "not encrypted", "--proto-redir")
        try await ferry(get + ["--proto-redir", "-all,https"]).expectFailure(1, saying: "--proto-redir forbids")
        try await ferry(get + ["--proto-redir", "https"]).expectFailure(1, saying: "not encrypted")
        #expect(plain.requests.isEmpty)
        #expect(try await ferry(get + ["--proto-redir", "=https,http"]).checked().output == "plain")
    }

    @Test(arguments: [301, 302])
    func anUploadThatIsRedirectedFailsAndNamesTheNewURL(code: Int) async throws {
        let (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("/old", .reply(status: FerryStatus(code: code), headers: ["Location": "/new"]))
        server.on("/new", .reply("a sign-in page"))
        try folder.write("file", "content")
        let old = server.url("/old").absoluteString
        for command in [["upload", "file", old], ["upload", "-X", "POST", "file", old], ["get", "-T", "file", old]] {
            try await ferry(command, in: folder).expectFailure(1, saying: server.url("/new").absoluteString)
        }
        #expect(server.requests.allSatisfy { $0.path == "/old" })
    }
}
