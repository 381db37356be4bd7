import Foundation

/// The fault run's server for tus and the IETF draft. scripts/support/upload_server.py lists its faults and settings.
package struct UploadServer: Sendable {
    package struct Request: Decodable, Sendable {
        package let method: String
        package let path: String
        /// With lower-case names.
        package let headers: [String: String]
    }

    private static let script = """
        import json, pathlib, sys, time
        sys.dont_write_bytecode = True
        sys.path.append(sys.argv[1])
        from upload_server import Settings, UploadServer

        class Server(UploadServer):
            def note_request(self, request):
                headers = {name.lower(): value for name, value in request.headers.items()}
                with open("requests", "a") as log:
                    print(json.dumps({"method": request.command, "path": request.path, "headers": headers}), file=log)

            def note_completed(self, content):
                pathlib.Path(f"completed-{len(self.completed)}").write_bytes(content)
                super().note_completed(content)

            def wait_for_release(self):
                pathlib.Path("held").touch()
                while not pathlib.Path("released").exists():
                    time.sleep(0.01)

        pathlib.Path("requests").touch()
        server = Server(Settings(**json.loads(sys.argv[2])))
        print(server.server_port)
        server.serve_forever()
        """

    /// More than the sockets' buffers hold, so that a client is still sending when a fault comes.
    package static let content = makeContent(seed: 1)
    package static let otherContent = makeContent(seed: 2)

    private let server: PythonServer

    package init(_ plan: String..., settings: [String: Any] = [:]) async throws {
        try await self.init(plan: plan, settings: settings)
    }

    package init(plan: [String], settings: [String: Any] = [:]) async throws {
        let folder = URL(filePath: #filePath).appending(path: "../../../../scripts/support").standardized
        let json = try JSONSerialization.data(withJSONObject: settings.merging(["plan": plan]) { $1 })
        server = try await PythonServer(
            script: Self.script, arguments: [folder.path, String(decoding: json, as: UTF8.self)])
    }

    package func url(_ path: String = "/files") -> URL { server.url(path) }

    package var requests: [Request] {
        get throws {
            try server.root.read("requests").split(separator: UInt8(ascii: "\n")).map {
                try JSONDecoder().decode(Request.self, from: $0)
            }
        }
    }

    package var methods: [String] { get throws { try requests.map(\.method) } }

    /// Where each PATCH began.
    package var offsets: [Int] {
        get throws { try requests.compactMap { $0.headers["upload-offset"].flatMap(Int.init) } }
    }

    /// Whether exactly these uploads have been completed. A failing test then does not print their bytes.
    package func hasCompleted(_ contents: Data...) throws -> Bool {
        try server.root.names().filter { $0.hasPrefix("completed-") }.map(server.root.read) == contents
    }

    package func waitUntilHeld() async throws {
        try await server.process.waitUntil("hold a request") { try server.root.names().contains("held") }
    }

    package func release() throws { try server.root.write("released", "") }

    /// Blocks that each differ, so that a misplaced range shows.
    private static func makeContent(seed: UInt8) -> Data {
        var content = Data()
        for block in 0..<2000 { content += Data("\(block)".utf8) + Data(repeating: seed, count: 4093) }
        return content.prefix(8_000_000)
    }
}
