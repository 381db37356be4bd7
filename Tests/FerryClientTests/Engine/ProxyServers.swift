import Ferry
import FerryTestSupport
import Foundation

/// A real proxy on 127.0.0.1.
final class ProxyServer: Sendable {
    private let port: ReservedPort
    private let process: ChildProcess
    private let directory: TemporaryDirectory

    private init(_ program: String, _ arguments: (Int, TemporaryDirectory) throws -> [String]) async throws {
        (port, directory) = (try ReservedPort(), try TemporaryDirectory())
        process = try ChildProcess(program, try arguments(port.number, directory))
        try await process.waitUntil("listen") { [port] in port.isListening }
    }

    /// - Parameter guarded: Whether it wants `bob`.
    static func tinyproxy(guarded: Bool = false) async throws -> ProxyServer {
        try await ProxyServer("tinyproxy") { port, directory in
            let text = "Port \(port)\nListen 127.0.0.1\nLogLevel Connect\n\(guarded ? "BasicAuth bob builder\n" : "")"
            return ["-d", "-c", try directory.write("tinyproxy.conf", text).path]
        }
    }

    static func microsocks(guarded: Bool = false) async throws -> ProxyServer {
        try await ProxyServer("microsocks") { port, _ in
            ["-i", "127.0.0.1", "-p", "\(port)"] + (guarded ? ["-u", "bob", "-P", "builder"] : [])
        }
    }

    /// TLS in front of another proxy.
    static func tls(before proxy: ProxyServer) async throws -> ProxyServer {
        let pki = try await TestPKI.shared
        return try await ProxyServer("socat") { port, _ in
            let identity = "cert=\(pki.certificate(.good).path),key=\(pki.key(.good).path)"
            return [
                "OPENSSL-LISTEN:\(port),bind=127.0.0.1,reuseaddr,fork,verify=0,\(identity)", "TCP:\(proxy.address)",
            ]
        }
    }

    var address: String { "127.0.0.1:\(port.number)" }

    func waitForLog(of text: String) async throws {
        try await eventually("the proxy to log \(text)") { (process.output + process.errors).contains(text) }
    }
}
