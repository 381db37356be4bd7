import FerryTestSupport
import Foundation
import Testing

/// How the command follows the system's roots and OpenSSL's configuration.
@Suite struct SystemTLSTests {
    /// Where the root of the servers' certificate is, and which variable names an unrelated file or folder.
    struct Layout: CustomTestStringConvertible {
        var place: String
        var variable: String?
        var isTrusted: Bool

        var testDescription: String { "\(place), \(variable ?? "no variable")" }
    }

    @Test(arguments: [
        Layout(place: "nowhere", isTrusted: false), Layout(place: "bundle", isTrusted: true),
        Layout(place: "folder", isTrusted: true), Layout(place: "leaf in bundle", isTrusted: true),
        Layout(place: "folder, rejected in bundle", isTrusted: false),
        Layout(place: "bundle", variable: "SSL_CERT_DIR", isTrusted: true),
        Layout(place: "bundle", variable: "SSL_CERT_FILE", isTrusted: false),
        Layout(place: "folder", variable: "SSL_CERT_FILE", isTrusted: true),
        Layout(place: "folder", variable: "SSL_CERT_DIR", isTrusted: false),
    ])
    func theSystemsRootsAreThoseOfOpenSSL(layout: Layout) async throws {
        let (pki, certs, empty) = (try await TestPKI.shared, try TemporaryDirectory(), try TemporaryDirectory())
        let (https, ftps) = (try await Self.tlsServer(), try await Server.vsftpd(.vsftpdImplicit))
        var bundle = try Data(contentsOf: pki.unrelatedCA)
        try certs.write("00000000.0", bundle)
        if layout.place == "bundle" { bundle += try Data("# Appended\n".utf8) + Data(contentsOf: pki.ca) }
        if layout.place == "leaf in bundle" { bundle += try Data(contentsOf: pki.certificate(.good)) }
        if layout.place.contains("rejected") {
            let arguments = ["x509", "-in", pki.ca.path, "-addreject", "serverAuth"]
            bundle += try await ChildProcess.run("openssl", arguments).checked().outputData
        }
        if layout.place.hasPrefix("folder") {
            let name = try #require(try FileManager.default.contentsOfDirectory(atPath: pki.caDirectory.path).first)
            try certs.write(name, Data(contentsOf: pki.ca))
        }
        try certs.write("ca-certificates.crt", bundle)
        var environment: [String: String?] = ["SSL_CERT_FILE": nil, "SSL_CERT_DIR": nil, "CURL_CA_BUNDLE": nil]
        if let name = layout.variable {
            environment[name] = name == "SSL_CERT_FILE" ? pki.unrelatedCA.path : empty.path
        }

        // The mount is private to this one process.
        func status(_ command: String...) async throws -> Int32 {
            let script = #"mount --bind "$0" /etc/ssl/certs && exec "$@""#
            let options = ["--mount", "--propagation", "private"] + (geteuid() == 0 ? [] : ["--map-root-user"])
            let arguments = options + ["sh", "-c", script, certs.path] + command
            return try await ChildProcess.run("unshare", arguments, environment: environment).status
        }
        let leaf = pki.certificate(.good).path
        #expect(
            try await status("openssl", "verify", "-partial_chain", "-purpose", "sslserver", leaf)
                == (layout.isTrusted ? 0 : 2))
        for url in ["https://127.0.0.1:\(https.port)/", ftps.base] {
            #expect(
                try await status(TestProcess.builtProduct("ferry").path, "get", url) == (layout.isTrusted ? 0 : 60),
                "\(url)")
        }
        withExtendedLifetime((https, ftps, empty)) {}
    }

    @Test(arguments: ["TLSv1.2", "TLSv1.3"])
    func theSystemsMinimumVersionIsNeverLowered(minimum: String) async throws {
        let (old, plain, folder) = (try await Self.tlsServer(), try await Server.pyftpdlib(), try TemporaryDirectory())
        let configuration = try folder.write(
            "openssl.cnf",
            "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\nMinProtocol = \(minimum)\n")
        let environment = ["OPENSSL_CONF": configuration.path, "SSL_CERT_FILE": try await TestPKI.shared.ca.path]
        let proxied = try await runFerry(
            ["get", "-x", "https://127.0.0.1:\(old.port)", plain.base], environment: environment)
        #expect(minimum == "TLSv1.3" ? proxied.errors.contains("TLS with") : proxied.status == 0, "\(proxied)")

        let greeter = try await Self.tlsServer(greeting: "421 The handshake succeeded\r\n")
        let direct = try await runFerry(["get", "ftps://127.0.0.1:\(greeter.port)/"], environment: environment)
        #expect(direct.errors.contains("TLS with") == (minimum == "TLSv1.3"), "\(direct)")
        #expect(direct.errors.contains("handshake succeeded") == (minimum == "TLSv1.2"))
        withExtendedLifetime((old, plain, greeter, folder)) {}
    }

    @Test func aProxyAndTheServerBehindItEachHaveTheirOwnRoots() async throws {
        let (pki, proxy) = (try await TestPKI.shared, try await Self.tlsServer())
        let server = try await Server.vsftpd(.vsftpdImplicit)
        for (system, own) in [(pki.ca, pki.ca), (pki.ca, pki.unrelatedCA), (pki.unrelatedCA, pki.ca)] {
            let result = try await runFerry(
                ["get", "-I", "-x", "https://127.0.0.1:\(proxy.port)", "--cacert", own.path, server.base],
                environment: ["SSL_CERT_FILE": system.path])
            // Inside a TLS tunnel, libcurl may lose the reason for a failed handshake.
            let isRefused = result.errors.contains("certificate of") || result.errors.contains("TLS with")
            #expect(system == own ? result.status == 0 : isRefused, "\(result)")
        }
        withExtendedLifetime((proxy, server)) {}
    }

    /// Speaks TLS 1.2 at most. It sends `greeting`, or else answers GET and tunnels CONNECT to a port on loopback.
    private static func tlsServer(greeting: String = "") async throws -> PythonServer {
        let pki = try await TestPKI.shared
        let script = #"""
            import asyncio, ssl, sys
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.load_cert_chain(sys.argv[1], sys.argv[2])
            async def copy(reader, writer):
                while data := await reader.read(65536): writer.write(data)
                writer.close()
            async def serve(reader, writer):
                writer.write(sys.argv[3].encode())
                method, target = (await reader.readuntil(b"\r\n\r\n")).split()[:2]
                if method != b"CONNECT": return writer.write(b"HTTP/1.1 204 Empty\r\n\r\n")
                far = await asyncio.open_connection("127.0.0.1", int(target.split(b":")[-1]))
                writer.write(b"HTTP/1.1 200 Open\r\n\r\n")
                await asyncio.gather(copy(reader, far[1]), copy(far[0], writer))
            async def main():
                server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context)
                print(server.sockets[0].getsockname()[1])
                await server.serve_forever()
            asyncio.run(main())
            """#
        return try await PythonServer(
            script: script, arguments: [pki.certificate(.good).path, pki.key(.good).path, greeting])
    }
}
