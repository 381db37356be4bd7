import FerryCore
import FerryServer
import FerrySockets
import FoundationEssentials

/// An HTTP/1.1 server on loopback that behaves, or misbehaves, as a test scripts it.
///
/// ```swift
/// let server = try await FerryFaultyServer()
/// server.on("/report", .reset, .reply("all of it").cut(after: 3), .reply("all of it"))
/// let report = try await client.fetchWithRetries(server.url("/report"))
/// #expect(server.requests.count == 3)
/// ```
///
/// A request without a script gets 404. The server stops when it is released.
///
/// Invalid HTTP gets 400, and is not recorded.
///
/// It speaks HTTP/1.0 and HTTP/1.1, and has no timeouts. Request headers are limited to 4 MiB. Every request stays in
/// memory, with the first 16 MiB of its body (`maximumRecordedBodyBytes`). A server that has stopped reading cannot see
/// a close behind unread bytes, so it counts that connection as open until a reset.
///
/// If a script's closure captures the server, call `await server.stop()` to break the retain cycle. Your closures run
/// outside Ferry's event loop.
public final class FerryFaultyServer: Sendable {
    /// Where and how a server listens.
    public struct Options: Sendable {
        /// The port on 127.0.0.1. With 0 the system chooses a free one.
        public var port: UInt16
        /// The path of a Unix socket to make and listen on, in place of a port.
        public var unixSocketPath: String?
        /// The certificate to serve. If it is set, the server accepts only TLS.
        public var tls: TLS?
        /// How much of each request's body is kept. The rest is only counted.
        public var maximumRecordedBodyBytes: Int = 16 << 20

        /// Makes options.
        public init(port: UInt16 = 0, unixSocketPath: String? = nil, tls: TLS? = nil) {
            self.port = port
            self.unixSocketPath = unixSocketPath
            self.tls = tls
        }
    }

    /// The certificate that a server presents.
    public struct TLS: Sendable {
        let makeIdentity: @Sendable () throws -> TLSIdentity

        /// A fresh certificate for localhost, 127.0.0.1 and ::1. A client trusts it through ``FerryFaultyServer/roots``.
        public static var selfSigned: TLS { TLS { try .loopback() } }

        /// A chain, the server's own certificate first, and its unencrypted key, each as PEM or DER.
        public static func certificate(_ chain: Data, key: Data) -> TLS {
            TLS { try TLSIdentity(certificateChain: chain, privateKey: key) }
        }
    }

    /// The server's own certificate as PEM, or nil without TLS.
    public let certificate: Data?

    let playbook = Playbook()
    let recorder: Recorder
    private let server: HTTPServer

    /// Starts a server.
    ///
    /// - Throws: `cannotListen` if the port or path is taken, and `invalidConfiguration` for a bad certificate.
    public init(_ options: Options = Options()) async throws {
        let (playbook, recorder) = (playbook, Recorder(maximumBodyBytes: options.maximumRecordedBodyBytes))
        var configuration = ServerConfiguration()
        configuration.identity = try options.tls?.makeIdentity()
        configuration.headTimeout = nil
        configuration.idleTimeout = nil
        configuration.stallTimeout = nil
        configuration.maximumHeaderBytes = 4 << 20
        configuration.maximumBodyBytes = .max
        configuration.onConnect = { peer, socket in
            recorder.update {
                $0.connectionCount = $0.connectionCount + 1
                $0.openCount = $0.openCount + 1
            }
            guard let script = playbook.script(forConnection: peer.connectionNumber) else { return .keepServing }
            return try await Performance(on: socket, upload: nil).play(script)
        }
        configuration.onDisconnect = { _ in recorder.update { $0.openCount -= 1 } }
        let address: SocketAddress = options.unixSocketPath.map { .unix(path: $0) } ?? .loopback(port: options.port)
        self.recorder = recorder
        certificate = configuration.identity?.certificatePEM
        server = try await HTTPServer(at: address, configuration: configuration) { request in
            let upload = RecordedUpload(request, recorder: recorder)
            let cue: Playbook.Cue = playbook.cue(forRequest: upload.number, path: request.path)
            return .takeOver { try await Performance(on: $0, upload: upload).answer(with: cue) }
        }
    }

    deinit { Task { [server] in await server.shutDown(grace: .zero) } }

    /// The port, or 0 on a Unix socket.
    public var port: Int { if case .ip(_, let port) = server.address { Int(port) } else { 0 } }

    /// The roots that a client needs to trust this server: its certificate, or the system's roots if it has no TLS.
    public var roots: FerryTLSConfiguration.Roots { certificate.map { .data($0) } ?? .system }

    /// The URL of `target`, a path with an optional query. On a Unix socket its host is `localhost`.
    public func url(_ target: String = "/") -> URL {
        let origin: String =
            (certificate == nil ? "http://" : "https://") + (port == 0 ? "localhost" : "\(server.address)")
        // `URL` escapes whatever a path or query may not hold.
        guard let url = URL(string: origin + (target.hasPrefix("/") ? "" : "/") + target) else {
            preconditionFailure("\(target.quoted) is not a path")
        }
        return url
    }

    /// Closes the connections that are waiting for a request, as a server's keep-alive timer does.
    public func closeIdleConnections() async { await server.closeIdleConnections() }

    /// Closes every connection and stops listening. What was recorded stays.
    public func stop() async { await server.shutDown(grace: .zero) }
}
