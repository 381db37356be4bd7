import Foundation

/// nghttp2's server on 127.0.0.1, serving `root` by HTTP/2 over TLS until it is released.
///
/// With `--verbose` among the arguments, `process.output` shows every frame.
package final class Nghttpd: Sendable {
    package let root: TemporaryDirectory
    package let pki: TestPKI
    package let process: ChildProcess
    private let reservation: ReservedPort

    package var port: Int { reservation.number }

    package init(certificate: TestPKI.Leaf = .good, arguments: [String] = []) async throws {
        pki = try await TestPKI.shared
        root = try TemporaryDirectory()
        reservation = try ReservedPort()
        let operands = ["\(reservation.number)", pki.key(certificate).path, pki.certificate(certificate).path]
        process = try ChildProcess("nghttpd", ["--address=127.0.0.1", "--htdocs=\(root.path)"] + arguments + operands)
        try await process.waitUntil("listen") { reservation.isListening }
    }

    package func url(_ path: String = "/", host: String = "127.0.0.1") -> URL {
        .loopback(scheme: "https", host: host, port: port, path: path)
    }
}
