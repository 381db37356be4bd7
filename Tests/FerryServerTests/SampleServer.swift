import FerryCore
import FerryServer
import FerrySockets
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// A server with a route for each kind of response, shut down when it is released.
@LoopActor
final class SampleServer {
    @LoopActor final class Log {
        var errors: [String] = []
        var writers: [any ResponseWriter] = []
        var endedStreams = 0
        var paths: [String] = []
        var keptBody: FerryBody?
        let gate = Promise<Void>()
    }

    let server: HTTPServer
    let log = Log()

    init(at address: SocketAddress = .loopback(port: 0), _ configure: (inout ServerConfiguration) -> Void = { _ in })
        throws
    {
        var configuration = ServerConfiguration()
        configuration.onError = { [log] error, _ in log.errors.append("\(error)") }
        configure(&configuration)
        server = try HTTPServer(at: address, configuration: configuration) { [log] in try await Self.answer($0, log) }
    }

    deinit { Task { [server] in await server.shutDown(grace: .zero) } }

    var port: Int { if case .ip(_, let port) = server.address { Int(port) } else { 0 } }

    func url(_ path: String) -> String { "http://127.0.0.1:\(port)\(path)" }

    /// All that the server answers to `text` before it closes.
    func exchange(_ text: String) async throws -> String { try await RawClient(port: port, sending: text).readToEnd() }

    private static func answer(_ request: ServerRequest, _ log: Log) async throws -> ServerResponse {
        log.paths.append(request.path)
        switch request.path {
        case "/echo": return ServerResponse(body: request.body)
        case "/collect":
            let body = try await request.body.collect(upTo: 1 << 20)
            return ServerResponse(body: .data(body + (request.trailers["Sum"] ?? "").utf8))
        case "/keep":
            log.keptBody = request.body
            return ServerResponse(status: 204)
        case "/peer": return ServerResponse(body: .text("\(request.peer.address) \(request.peer.isSecure)"))
        case "/large": return ServerResponse(body: .data(try await generated(3_000_000)))
        case "/endless": return ServerResponse(body: .endless)
        case "/file": return ServerResponse(body: .file(URL(fileURLWithPath: request.query ?? "")))
        case "/throw": throw FixtureError("secret")
        case "/split": return ServerResponse(headers: ["A": "b\r\nC: d"])
        case "/gate":
            try await log.gate.value()
            return ServerResponse(body: .text("late"))
        case "/stream", "/broken":
            return .stream { writer in
                for part in ["ab", "", "c"] { try await writer.write(Data(part.utf8)) }
                if request.path == "/broken" { throw FixtureError("broken") }
                writer.trailers = ["Sum": "3"]
            }
        case "/hold":
            return .stream { writer in
                log.writers.append(writer)
                writer.hold { log.endedStreams += 1 }
            }
        case "/upgrade":
            return .takeOver { socket in
                try await socket.write(Data("HTTP/1.1 101 Switching Protocols\r\n\r\n".utf8))
                try await socket.write(try await socket.read(exactly: 4))
                return .close
            }
        default: return ServerResponse(body: .text("<\(request.path)|\(request.query ?? "")>"))
        }
    }
}
