import Foundation

/// A server written in Python, running until it is released.
package final class PythonServer: Sendable {
    /// The system's interpreter. One from pyenv or a venv on PATH would not see the python3-* packages.
    package static let interpreter: String = "/usr/bin/python3"

    /// The script's working directory.
    package let root: TemporaryDirectory
    package let process: ChildProcess
    package let port: Int

    /// Runs `script`, which must listen on port 0 of a loopback address and then print the port as its first line.
    package init(
        script: String, arguments: [String] = [], environment: [String: String?] = [:],
        interpreter: String = interpreter
    ) async throws {
        root = try TemporaryDirectory()
        process = try ChildProcess(
            interpreter, ["-I", "-u", "-c", script] + arguments, environment: environment, directory: root.url)
        let line = try await process.firstLine()
        guard let port = Int(line) else { throw FixtureError("the script printed \"\(line)\" instead of its port") }
        self.port = port
    }

    /// The standard library's `http.server`, serving `root`. It speaks HTTP/1.0 unless `keepAlive` is set, and logs
    /// requests to `process.errors`.
    package static func httpServer(keepAlive: Bool = false) async throws -> PythonServer {
        try await PythonServer(
            script: """
                import http.server, socketserver, sys
                class Server(http.server.ThreadingHTTPServer):
                    request_queue_size = 256
                    server_bind = socketserver.TCPServer.server_bind  # skips a reverse name look-up
                http.server.SimpleHTTPRequestHandler.protocol_version = sys.argv[1]
                server = Server(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
                print(server.server_address[1])
                server.serve_forever()
                """,
            arguments: [keepAlive ? "HTTP/1.1" : "HTTP/1.0"])
    }

    package func url(_ path: String = "/", scheme: String = "http", host: String = "127.0.0.1") -> URL {
        .loopback(scheme: scheme, host: host, port: port, path: path)
    }
}
