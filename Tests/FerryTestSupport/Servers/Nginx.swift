import Foundation

/// nginx on 127.0.0.1 and ::1, serving `root` on three ports and a Unix socket until it is released.
///
/// ```swift
/// let nginx = try await Nginx(server: "location = /old { return 302 /a.txt; }")
/// try nginx.root.write("a.txt", "hello")
/// let url = nginx.url("/old", on: .http2)  // trust nginx.pki.ca
/// ```
///
/// PUT and DELETE under `/dav/` change `root`'s `dav` directory. The `echo` module is loaded.
package final class Nginx: Sendable {
    package enum Listener: Sendable, CaseIterable {
        /// HTTP/1.1 without TLS.
        case plain
        /// HTTP/1.1 over TLS; ALPN does not offer HTTP/2.
        case tls
        /// HTTP/2 over TLS, and HTTP/1.1 for a client that asks for it.
        case http2
    }

    package let root: TemporaryDirectory
    package let pki: TestPKI
    package let process: ChildProcess
    let directory: TemporaryDirectory
    private let ports: [ReservedPort]

    /// Plain HTTP/1.1.
    package var unixSocketPath: String { directory.file("socket").path }

    /// - Parameters:
    ///   - certificate: What both TLS ports present.
    ///   - http: More directives for the `http` block, such as `map`.
    ///   - server: More directives for the one `server` block. They may override any default. `ssl_verify_client on;`
    ///     asks for a client certificate signed by the test CA.
    package init(certificate: TestPKI.Leaf = .good, http: String = "", server: String = "") async throws {
        pki = try await TestPKI.shared
        root = try TemporaryDirectory()
        directory = try TemporaryDirectory()
        ports = try Listener.allCases.map { _ in try ReservedPort() }
        let listens = zip(ports, ["", "ssl", "ssl http2"]).flatMap { port, options in
            (port.hasIPv6 ? ["127.0.0.1", "[::1]"] : ["127.0.0.1"]).map { "listen \($0):\(port.number) \(options);" }
        }
        let temporaryPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \($0);" }
        let configuration = """
            load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
            daemon off;
            \(geteuid() == 0 ? "user root;" : "")
            pid nginx.pid;
            error_log stderr warn;
            worker_rlimit_nofile 4096;
            events { worker_connections 2048; }
            http {
                \(temporaryPaths.joined(separator: "\n"))
                types {
                    text/plain txt; text/html html; application/json json; application/xml xml;
                    image/png png; image/jpeg jpg; image/webp webp;
                }
                default_type application/octet-stream;
                log_format entry escape=json '\(LogEntry.format)';
                access_log access.log entry;
                root "\(root.path)";
                client_max_body_size 0;
                ssl_protocols TLSv1.2 TLSv1.3;
                ssl_session_cache shared:sessions:1m;
                ssl_certificate "\(pki.certificate(certificate).path)";
                ssl_certificate_key "\(pki.key(certificate).path)";
                ssl_client_certificate "\(pki.ca.path)";
                server {
                    \(listens.joined(separator: "\n"))
                    listen "unix:\(directory.file("socket").path)";
                    location /dav/ { dav_methods PUT DELETE; create_full_put_path on; }
                    \(server)
                }
                \(http)
            }
            """
        let file = try directory.write("nginx.conf", configuration)
        process = try ChildProcess("nginx", ["-e", "stderr", "-p", directory.path, "-c", file.path])
        // nginx writes this file once every socket listens. Probing a port instead would count as a connection.
        try await process.waitUntil("listen") { try directory.names().contains("nginx.pid") }
    }

    package func port(_ listener: Listener = .plain) -> Int {
        switch listener {
        case .plain: ports[0].number
        case .tls: ports[1].number
        case .http2: ports[2].number
        }
    }

    package func url(_ path: String = "/", on listener: Listener = .plain, host: String = "127.0.0.1") -> URL {
        .loopback(scheme: listener == .plain ? "http" : "https", host: host, port: port(listener), path: path)
    }

    /// Starts to replace the worker, which closes idle connections and sends GOAWAY on HTTP/2.
    package func reload() { process.send(SIGHUP) }

    /// Kills the server. Its ports stay reserved, and refuse connections.
    package func stop() async throws {
        try await process.stop()
        try await eventually("nginx's worker to end") { !ports.contains(where: \.isListening) }
    }
}
