import FerryTestSupport
import Foundation
import Testing

private func curl(_ url: URL, _ arguments: String...) async throws -> ProcessResult {
    let ca = try await TestPKI.shared.ca.path
    return try await ChildProcess.run("curl", ["-q", "-sS", "--cacert", ca] + arguments + [url.absoluteString])
}

@Suite struct ServerFixtureTests {
    @Test func nginxServesEachListenerAndLogsIt() async throws {
        let nginx = try await Nginx()
        try nginx.root.write("a/b.txt", "hello")
        for listener in Nginx.Listener.allCases {
            #expect(try await curl(nginx.url("/a/b.txt", on: listener)).output == "hello")
        }
        #expect(try await curl(nginx.url("/a/b.txt"), "--unix-socket", nginx.unixSocketPath).output == "hello")
        let log = try await nginx.accessLog(atLeast: 4)
        #expect(log.map(\.httpVersion) == ["HTTP/1.1", "HTTP/1.1", "HTTP/2.0", "HTTP/1.1"])
        #expect(log.map(\.tlsVersion) == ["", "TLSv1.3", "TLSv1.3", ""])
        #expect(log.map(\.status) == [200, 200, 200, 200])
        #expect(log.last?.clientAddress == "unix:")
        #expect(Set(log.map(\.connection)).count == 4)

        try await nginx.stop()
        #expect(try await curl(nginx.url()).status == 7)
    }

    @Test func nginxTakesExtraConfigurationAndLogsResumption() async throws {
        let nginx = try await Nginx(
            http: "map $uri $word { default mapped; }", server: "keepalive_timeout 0; location / { echo $word; }")
        let url = nginx.url(on: .tls, host: "localhost")
        #expect(try await curl(url, url.absoluteString).output == "mapped\nmapped\n")
        #expect(try await nginx.accessLog(atLeast: 2).map(\.tlsSessionWasReused) == [false, true])
    }

    @Test func nginxStoresUploads() async throws {
        let nginx = try await Nginx()
        try await curl(nginx.url("/dav/x/y"), "-X", "PUT", "-d", "sent").checked()
        #expect(try nginx.root.read("dav/x/y") == Data("sent".utf8))
    }

    @Test func nginxExplainsABadConfiguration() async {
        let error = await #expect(throws: FixtureError.self) { try await Nginx(server: "nonsense on;") }
        #expect(error?.description.contains("unknown directive") == true)
    }

    @Test(arguments: [
        (TestPKI.Leaf.good, "ok"), (.behindIntermediate, "ok"), (.expired, "has expired"),
        (.notYetValid, "not yet valid"), (.wrongHost, "no alternative certificate subject name"),
        (.selfSigned, "self-signed"), (.missingIntermediate, "unable to get local issuer"),
    ])
    func eachCertificateHasTheFaultItIsNamedFor(leaf: TestPKI.Leaf, verdict: String) async throws {
        let nginx = try await Nginx(certificate: leaf, server: "return 200 accepted-ok;")
        let result = try await curl(nginx.url(on: .tls))
        #expect(result.status == (verdict == "ok" ? 0 : 60))
        #expect((result.output + result.errors).contains(verdict))
    }

    @Test func theHashedDirectoryHoldsTheRoot() async throws {
        let pki = try await TestPKI.shared
        let check = ["verify", "-no-CAfile", "-no-CAstore", "-verify_hostname", "a.ferry.test", "-verify_ip", "::1"]
        let result = try await ChildProcess.run(
            "openssl", check + ["-CApath", pki.caDirectory.path, pki.certificate(.good).path])
        #expect(result.status == 0)
    }

    @Test func theClientCertificateWorksInEveryForm() async throws {
        let nginx = try await Nginx(server: "ssl_verify_client on; location / { return 200 $ssl_client_s_dn; }")
        let (pki, url) = (nginx.pki, nginx.url(on: .http2))
        let certificate = pki.certificate(.client).path
        let results = [
            try await curl(url, "--cert", certificate, "--key", pki.key(.client).path),
            try await curl(
                url, "--cert", certificate, "--key", pki.encryptedClientKey.path, "--pass", TestPKI.passphrase),
            try await curl(url, "--cert-type", "P12", "--cert", pki.clientPKCS12.path, "--pass", TestPKI.passphrase),
        ]
        #expect(results.map(\.output) == ["CN=client", "CN=client", "CN=client"])
        #expect(try await curl(url, "--fail").status == 22)
    }

    @Test func nghttpdServesHTTP2() async throws {
        let server = try await Nghttpd(arguments: ["--verbose"])
        try server.root.write("a", "hello ")
        #expect(try await curl(server.url("/a"), "-w", "%{http_version}").output == "hello 2")
        try await eventually { server.process.output.contains(":path: /a") }
    }

    @Test(arguments: [false, true])
    func pythonServesFiles(keepAlive: Bool) async throws {
        let server = try await PythonServer.httpServer(keepAlive: keepAlive)
        try server.root.write("a", "hello")
        let reply = try await curl(server.url("/a"), "-i").output
        #expect(reply.hasPrefix(keepAlive ? "HTTP/1.1 200" : "HTTP/1.0 200"))
        #expect(reply.hasSuffix("hello"))
    }
}
