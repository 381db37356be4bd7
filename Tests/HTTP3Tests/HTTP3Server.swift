import Ferry
import FerryTestSupport
import Foundation

/// Caddy or nginx, on one port over both QUIC and TCP, until it is released.
///
/// It serves `root` under /files/. Any other request goes to the loopback port in its `X-Upstream` field, and a failure
/// there resets the stream.
final class HTTP3Server: @unchecked Sendable {
    enum Kind: CaseIterable { case caddy, nginx }

    let root: TemporaryDirectory
    let pki: TestPKI
    private let kind: Kind
    private let host: TestHost?
    private let reservation: ReservedPort
    private var process: ChildProcess?

    var port: Int { reservation.number }
    private var address: String { host?.ipv4 ?? "127.0.0.1" }

    init(
        _ kind: Kind, on host: TestHost? = nil, certificate: TestPKI.Leaf = .good, wantsClientCertificate: Bool = false
    ) async throws {
        self.kind = kind
        self.host = host
        root = try TemporaryDirectory()
        pki = try await TestPKI.shared
        reservation = try ReservedPort()
        let (chain, key) = (pki.certificate(certificate).path, pki.key(certificate).path)
        try root.write("files/hello", "hello")
        try root.write(
            "Caddyfile",
            """
            {
                admin off
                auto_https off
                persist_config off
            }
            https://:\(port) {
                bind \(address)
                tls \(chain) \(key) {
                    \(wantsClientCertificate ? "client_auth {\nmode require_and_verify\ntrust_pool file \(pki.ca.path)\n}" : "")
                }
                file_server /files/* {
                    root \(root.path)
                }
                @other not path /files/*
                reverse_proxy @other 127.0.0.1:{header.X-Upstream} {
                    flush_interval 10ms
                    transport http {
                        compression off
                        keepalive off
                    }
                }
                handle_errors 502 {
                    abort
                }
            }
            """)
        try root.write(
            "nginx.conf",
            """
            daemon off; master_process off; pid nginx.pid; error_log stderr notice;
            events {}
            http {
                access_log off;
                \(["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path temp;" }.joined(separator: " "))
                server {
                    listen \(address):\(port) quic; listen \(address):\(port) ssl; http2 on; quic_gso on;
                    ssl_certificate \(chain); ssl_certificate_key \(key);
                    ssl_client_certificate \(pki.ca.path); ssl_verify_client \(wantsClientCertificate ? "on" : "off");
                    client_max_body_size 0;
                    location /files/ { root \(root.path); add_header Alt-Svc 'h3=":\(port)"'; }
                    location / {
                        proxy_pass http://127.0.0.1:$http_x_upstream; proxy_http_version 1.1;
                        proxy_buffering off; proxy_request_buffering off; error_page 502 = @reset;
                    }
                    location @reset { return 444; }
                }
            }
            """)
        try await start()
    }

    /// Kills the server without a word to its clients.
    func kill() async throws { try await process?.stop() }

    func start() async throws {
        let program = try requiredVariable("FERRY_HTTP3_SERVERS") + "/\(kind)"
        let arguments = kind == .caddy ? ["run"] : ["-p", root.path, "-c", "nginx.conf", "-e", "stderr"]
        let environment: [String: String?] = ["XDG_DATA_HOME": root.path, "XDG_CONFIG_HOME": root.path]
        let process =
            try host?.start(program, arguments, environment: environment, directory: root.url)
            ?? ChildProcess(program, arguments, environment: environment, directory: root.url)
        self.process = process
        try await process.waitUntil("listen") {
            process.errors.contains("serving initial configuration")
                || (try? root.read("nginx.pid")) == Data("\(process.pid)\n".utf8)
        }
    }

    func url(_ path: String = "/files/hello") -> URL {
        .loopback(scheme: "https", host: "h3.ferry.test", port: port, path: path)
    }

    /// Writes a file in which no two places look alike, and returns its URL and bytes.
    func addFile(size: Int) async throws -> (url: URL, data: Data) {
        let data = try await ChildProcess.run("head", ["-c", "\(size)", "/dev/urandom"]).checked().outputData
        try root.write("files/large", data)
        return (url("/files/large"), data)
    }

    /// By default it speaks only HTTP/3.
    func configuration(_ change: (inout FerrySession.Configuration) throws -> Void = { _ in }) throws
        -> FerrySession.Configuration
    {
        var configuration = FerrySession.Configuration()
        configuration.httpVersions = [.http3]
        configuration.cache = nil
        configuration.tls.roots = .file(pki.ca)
        configuration.hostOverrides = [
            try .resolve("h3.ferry.test", port: port, to: [FerryIPAddress(address)].compactMap { $0 })
        ]
        try change(&configuration)
        return configuration
    }

    func session(_ change: (inout FerrySession.Configuration) throws -> Void = { _ in }) throws -> FerrySession {
        FerrySession(configuration: try configuration(change))
    }
}

func requiredVariable(_ name: String) throws -> String {
    guard let value = ProcessInfo.processInfo.environment[name] else {
        throw FixtureError("run these tests with scripts/test-http3")
    }
    return value
}

let allVersions: Set<FerryHTTPVersion> = [.http11, .http2, .http3]

extension FerryResponse {
    var connection: FerryMetrics.Connection? { metrics.hops.last?.connection }
}

extension FerrySession {
    /// Loads `url` until the answer comes over HTTP/3.
    func upgrade(with url: URL) async throws {
        try await eventually("HTTP/3") { try await data(from: url).version == .http3 }
    }
}
