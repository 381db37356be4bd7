import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct NamespaceTests {
    /// Serves a word on port 80. `/slow` sends the word and then nothing.
    private func serve(on host: TestHost, address: String = "0.0.0.0") async throws -> ChildProcess {
        let script = """
            import http.server, socketserver, sys
            class Handler(http.server.BaseHTTPRequestHandler):
                protocol_version = "HTTP/1.1"
                def do_GET(self):
                    self.wfile.write(b"HTTP/1.1 200 OK\\r\\nContent-Length: %d\\r\\n\\r\\nahoy" % (4 + (self.path == "/slow")))
            server = socketserver.ThreadingTCPServer((sys.argv[1], 80), Handler)
            print("ready")
            server.serve_forever()
            """
        let server = try host.start(PythonServer.interpreter, ["-u", "-c", script, address])
        _ = try await server.firstLine()
        return server
    }

    private var ferry: String { get throws { try TestProcess.builtProduct("ferry").path } }

    private func objects(in text: String) throws -> [[String: Any]] {
        try text.split(separator: "\n").compactMap {
            try JSONSerialization.jsonObject(with: Data($0.utf8)) as? [String: Any]
        }
    }

    @Test(arguments: [false, true])
    func aRequestMadeWhileTheLinkIsDownCompletesWhenItComesUp(isCablePulled: Bool) async throws {
        let network = try await TestNetwork()
        let (client, host) = (try await network.addHost(), try await network.addHost())
        let server = try await serve(on: host)
        func setLink(up: Bool) async throws {
            if isCablePulled { return try await network.setCable(of: client, plugged: up) }
            try await client.shell("ip link set eth0 \(up ? "up" : "down")")
        }
        try await setLink(up: false)
        let url = "http://\(host.ipv4)/"
        let check = try await client.run(ferry, ["net", url])
        #expect(check.status == 7 && check.output == "Unreachable until a link comes up: eth0 (wired)\n", "\(check)")
        #expect(try await client.run(ferry, ["get", "--wait-online", "-m", "0.2", url]).status == 28)

        let get = try client.start(ferry, ["get", "--wait-online", url])
        try await get.waitUntil("listen to the kernel") {
            try await client.shell("awk 'NR > 1 && $3 != 0 && $4 != \"00000000\"' /proc/net/netlink") != ""
        }
        try await setLink(up: true)
        #expect(try await get.wait().checked().output == "ahoy")
        try await server.stop()
        // With the network there, a refusal is no reason to wait.
        #expect(try await client.run(ferry, ["get", "--wait-online", url]).status == 7)
        withExtendedLifetime(network) {}
    }

    @Test func netPrintsEachChangeOnce() async throws {
        let network = try await TestNetwork()
        let host = try await network.addHost()
        let watch = try host.start(ferry, ["net", "--watch", "--json"], environment: ["FERRY_METERED": "eth0"])
        let changes = [
            "true", "ip route add 10.5.0.0/16 via 10.77.0.9; ip route add default via 10.77.0.9",
            "ip route delete 10.5.0.0/16; ip route delete default",
        ]
        for (count, change) in changes.enumerated() {
            try await host.shell(change)
            try await watch.waitUntil("print a line") { watch.output.count { $0 == "\n" } > count }
        }
        let result = try await watch.stop(with: SIGINT)
        let lines = try objects(in: result.output)
        #expect(result.status == 0)
        #expect(lines.map { $0["reachable"] as? Bool } == [false, true, false])
        #expect(lines[1]["metered"] as? Bool == true && lines[1]["gateways"] as? [String] == ["10.77.0.9"])
        #expect(
            try await host.run(ferry, ["net", "10.77.0.9"]).checked().output
                == "Reachable over IPv4 by eth0 (wired), directly; from 10.77.0.1; not metered\n")
        withExtendedLifetime(network) {}
    }

    @Test func meteredPathsAreRefusedButLoopbackNeverIs() async throws {
        let network = try await TestNetwork()
        let (client, host) = (try await network.addHost(), try await network.addHost())
        let servers = [try await serve(on: host), try await serve(on: client, address: "127.0.0.1")]
        let metered: [String: String?] = ["FERRY_METERED": "1"]
        #expect(try await client.run(ferry, ["get", "--no-metered", host.ipv4]).output == "ahoy")
        let refused = try await client.run(ferry, ["get", "--no-metered", host.ipv4], environment: metered)
        #expect(refused.status == 7 && refused.errors.contains("is metered"), "\(refused)")

        // A proxy on this machine is no way around it.
        try await client.shell("ip route add default via 10.77.0.2")
        let relayed = try await client.run(
            ferry, ["get", "--no-metered", "-x", "127.0.0.1:80", host.ipv4], environment: metered)
        #expect(relayed.errors.contains("is metered"), "\(relayed)")
        let portal = try await client.run(ferry, ["net", "--portal", host.ipv4])
        #expect(portal.status == 7 && portal.output.contains("behind a captive portal"), "\(portal)")

        try await client.shell("ip link set eth0 down")
        let flags = ["get", "--no-metered", "--wait-online"]
        #expect(try await client.run(ferry, flags + ["localhost"], environment: metered).output == "ahoy")
        #expect(try await client.run(ferry, flags + ["localhost:81"], environment: metered).status == 7)
        withExtendedLifetime((network, servers)) {}
    }

    @Test func aSandboxWithoutNetlinkStillLoads() async throws {
        let network = try await TestNetwork()
        let (client, host) = (try await network.addHost(), try await network.addHost())
        let server = try await serve(on: host)
        let sandbox = """
            import errno, os, seccomp, socket, sys
            rules = seccomp.SyscallFilter(seccomp.ALLOW)
            rules.add_rule(seccomp.ERRNO(errno.EAFNOSUPPORT), "socket", seccomp.Arg(0, seccomp.EQ, socket.AF_NETLINK))
            rules.load()
            os.execv(sys.argv[1], sys.argv[1:])
            """
        func run(_ arguments: String...) async throws -> ProcessResult {
            try await client.run(PythonServer.interpreter, ["-c", sandbox, ferry] + arguments)
        }
        #expect(try await run("net").output.hasPrefix("Unknown"))
        #expect(try await run("get", "--wait-online", host.ipv4).output == "ahoy")
        #expect(try await run("get", "--wait-online", "--no-metered", host.ipv4).errors.contains("Cannot tell whether"))
        withExtendedLifetime((network, server)) {}
    }

    @Test func aDefaultSessionFollowsTheMachineToAnotherAddress() async throws {
        try await TestNetwork.inside { network, client in
            let host = try await network.addHost()
            let server = try await serve(on: host)
            let session = FerrySession()
            let url = try #require(URL(string: "http://\(host.ipv4)/"))
            func openCount() async throws -> Int {
                try await client.shell("ss -Htn state established").count { $0 == "\n" }
            }

            _ = try await session.data(from: url)
            #expect(try await openCount() == 1)
            try await network.setCable(of: client, plugged: false)
            try await eventually("the idle connection to close") { try await openCount() == 0 }
            try await network.setCable(of: client, plugged: true)

            var slow = FerryRequest(url: url.appendingPathComponent("slow"))
            slow.networkPolicy = FerryNetworkPolicy(waitsForConnectivity: true)
            let code = await failureCode {
                try await session.stream(slow) { response in
                    for try await _ in response.body {
                        try await client.shell("ip -4 address flush eth0; ip address add 10.77.0.50/24 dev eth0")
                    }
                }
            }
            #expect(code == .truncatedBody)
            #expect(try await session.data(from: url).status == 200)
            withExtendedLifetime(server) {}
        }
    }
}
