import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// Each test is a client on a network of its own, with the server on another host.
@Suite struct NetworkTests {
    @Test func transfersSurvivePacketLoss() async throws {
        try await TestNetwork.inside { network, client in
            let host = try await network.addHost()
            for kind in HTTP3Server.Kind.allCases {
                let server = try await HTTP3Server(kind, on: host)
                let (url, data) = try await server.addFile(size: 2 << 20)
                let sink = try host.start(PythonServer.interpreter, ["-uc", Self.echoServer])
                let upload = FerryRequest(
                    url: server.url("/"), method: .post, headers: ["X-Upstream": try await sink.firstLine()],
                    body: .data(data))
                for end in [client, host] { try await end.setLoss(percent: 5) }
                let session = try server.session()
                #expect(try await session.data(from: url).body == data)
                #expect(try await session.data(for: upload).body == data)
                withExtendedLifetime(sink) {}
            }
        }
    }

    @Test func triesOnlyOnceWhereUDPIsDropped() async throws {
        try await TestNetwork.inside { network, _ in
            let host = try await network.addHost()
            let server = try await HTTP3Server(.nginx, on: host)
            try await Self.filter(on: host, "udp dport \(server.port) add @sources { udp sport } drop")
            let session = try server.session {
                ($0.httpVersions, $0.assumesHTTP3Capable, $0.idleConnectionLifetime) = (allVersions, true, .zero)
            }
            for _ in 0..<5 { #expect(try await session.data(from: server.url()).version == .http2) }
            #expect(try await host.shell("nft list set inet test sources").contains(/elements = \{ \d+ \}/))
        }
    }

    @Test func aDownloadGoesOnOverTCPWhenCaddysUDPIsBlocked() async throws { try await blockUDPInMidTransfer(.caddy) }

    @Test func aDownloadGoesOnOverTCPWhenNginxsUDPIsBlocked() async throws { try await blockUDPInMidTransfer(.nginx) }

    private func blockUDPInMidTransfer(_ kind: HTTP3Server.Kind, test: String = #function) async throws {
        try await TestNetwork.inside(test: test) { network, client in
            let server = try await HTTP3Server(kind, on: try await network.addHost())
            let (url, data) = try await server.addFile(size: 16 << 20)
            // Without an idle timeout, only finding that UDP is blocked can end the first try.
            let session = try server.session {
                ($0.httpVersions, $0.timeouts.idle) = (allVersions, FerryTimeouts.never)
            }
            try await session.upgrade(with: server.url())
            try await Self.filter(on: client, "udp sport \(server.port) quota over 4 mbytes drop")
            let response = try await session.download(from: url, to: server.root.file("saved"))
            #expect(try server.root.read("saved") == data)
            #expect(
                response.metrics.hops.map(\.version) == [.http3, .http2] && response.metrics.hops.last?.status == 206)
            #expect(try await session.data(from: server.url()).version == .http2)
        }
    }

    @Test func aRestartedServersRepliesAreNoSignOfLife() async throws {
        try await TestNetwork.inside { network, client in
            let server = try await HTTP3Server(.nginx, on: try await network.addHost())
            let (url, _) = try await server.addFile(size: 4 << 20)
            // Or the client could learn from the port that the server has gone.
            try await Self.filter(on: client, "icmp type destination-unreachable drop")
            let session = try server.session { $0.httpVersions = allVersions }
            try await session.upgrade(with: server.url())
            try await session.stream(FerryRequest(url: url)) { response in
                try await server.kill()
                try await server.start()
                let error = await #expect(throws: FerryError.self) { try await response.body.collect(upTo: .max) }
                #expect(error?.code == .truncatedBody && error?.message.contains("answers over TCP") == true)
            }
        }
    }

    @Test func aResponseOutlastsAnOutage() async throws {
        try await TestNetwork.inside { network, client in
            let server = try await HTTP3Server(.nginx, on: try await network.addHost())
            let (url, data) = try await server.addFile(size: 4 << 20)
            let session = try server.session { $0.httpVersions = allVersions }
            try await session.upgrade(with: server.url())
            try await session.stream(FerryRequest(url: url)) { response in
                try await client.setLoss(percent: 100)
                async let body = response.body.collect(upTo: .max)
                // Longer than it takes to give the connection up when only UDP is blocked.
                try await Task.sleep(for: .seconds(10))
                try await client.setLoss(percent: 0)
                #expect(try await body == data && response.version == .http3)
            }
        }
    }

    @Test func aResponseSurvivesAChangeOfTheLocalAddress() async throws {
        try await TestNetwork.inside { network, client in
            let host = try await network.addHost()
            for (kind, address) in zip(HTTP3Server.Kind.allCases, ["10.77.0.101", "10.77.0.102"]) {
                let server = try await HTTP3Server(kind, on: host)
                let (url, data) = try await server.addFile(size: 4 << 20)
                let session = try server.session()
                let before = try await session.data(from: server.url())
                try await session.stream(FerryRequest(url: url)) { response in
                    try await client.shell("ip -4 address flush dev eth0; ip address add \(address)/24 dev eth0")
                    #expect(try await response.body.collect(upTo: .max) == data)
                }
                let after = try await session.data(from: server.url())
                #expect(
                    after.connection?.isReused == true && before.connection?.localAddress?.hasPrefix(address) == false)
            }
        }
    }

    private static func filter(on host: TestHost, _ rule: String) async throws {
        try await host.shell(
            """
            nft 'add table inet test; add set inet test sources { type inet_service; flags dynamic; }
            add chain inet test in { type filter hook prerouting priority raw; }; add rule inet test in \(rule)'
            """)
    }

    private static let echoServer = """
        import http.server, socketserver
        class Echo(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body)
        server = socketserver.TCPServer(("127.0.0.1", 0), Echo)
        print(server.server_address[1])
        server.serve_forever()
        """
}
