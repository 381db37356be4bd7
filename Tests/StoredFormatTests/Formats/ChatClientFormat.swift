import FerryTestSupport
import Foundation
import Testing

/// The terminal client's files. A port and a path stand in the sample for those of the test.
struct ChatClientFormat: StoredFormat {
    let name = "chatcave-client"

    private let saved = "chatcave/server.json"
    private let credentials = "chatcave/credentials.json"
    private let port = "3000"
    private let roots = "/srv/roots.pem"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        try await withAccount(savedIn: folder) { ownPort, ownRoots in
            try folder.replace(ownRoots, with: roots, in: saved)
            for file in [saved, credentials] { try folder.replace(ownPort, with: port, in: file) }
        }
        try folder.remove(credentials + ".lock")
        return try folder.jsonVersion(saved)
    }

    func check(_ folder: TemporaryDirectory) async throws {
        try await withAccount(savedIn: TemporaryDirectory()) { ownPort, ownRoots in
            for file in [saved, credentials] { try folder.replace(port, with: ownPort, in: file) }
            try folder.replace(roots, with: ownRoots, in: saved)
            let output = try await run(["whoami"], in: folder).checked().output
            #expect(output.hasPrefix("Signed in to https://127.0.0.1:\(ownPort)") && output.hasSuffix(" as Ada\n"))
        }
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.setJSON("version", to: version + 1, in: saved)
        // A port of the test's own, in case the file were used after all.
        let reserved = try ReservedPort()
        let before = try folder.files()
        let arguments = ["signin", "http://127.0.0.1:\(reserved.number)", "--name", "Ada", "--password-stdin"]
        let result = try await run(arguments, in: folder)
        #expect(result.status == 1 && result.errors.contains("is of version \(version + 1)"))
        #expect(try folder.files() == before)
        withExtendedLifetime(reserved) {}
    }

    /// Signs up with a new server that speaks TLS, and gives `body` its port and the path of its roots.
    private func withAccount(savedIn folder: TemporaryDirectory, _ body: (String, String) async throws -> Void)
        async throws
    {
        let (pki, home) = (try await TestPKI.shared, try TemporaryDirectory())
        let server = try await ChatServer(
            database: home.file("chat.db").path, ["--cert", pki.certificate(.good).path, "--key", pki.key(.good).path])
        let arguments = ["signup", server.address, "--name", "Ada", "--password-stdin", "--cacert", pki.ca.path]
        try await run(arguments, in: folder).checked()
        try await body(String(try #require(url(server.address).port)), pki.ca.path)
        try await server.stop()
        withExtendedLifetime((home, folder)) {}
    }

    private func run(_ arguments: [String], in folder: TemporaryDirectory) async throws -> ProcessResult {
        try await ChildProcess.run(
            ChatServer.program, arguments, input: Data((ChatServer.password + "\n").utf8),
            environment: ["XDG_STATE_HOME": folder.path, "CHATCAVE_SERVER": nil])
    }
}
