import Foundation
import Synchronization

/// Hosts on one Ethernet switch, cut off from the machine's own network. Keep it alive while they are in use.
///
/// ```swift
/// let network = try await TestNetwork()
/// let (client, server) = (try await network.addHost(), try await network.addHost())
/// try await client.run("curl", ["http://\(server.ipv4)/"])
/// ```
package final class TestNetwork: Sendable {
    private static let marker: String = "FERRY_TEST_OUTER_NETWORK"

    /// The switch is a bridge in a namespace of its own.
    private let hub: TestHost
    private let hosts: Mutex<(count: Int, all: [TestHost])> = Mutex((0, []))

    package init() async throws {
        hub = try await TestHost(number: 0)
        try await hub.shell(
            """
            echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6
            ip link add name switch type bridge mcast_snooping 0
            ip link set switch up
            """)
    }

    /// Adds a host whose `eth0` is up, with its `ipv4` and `ipv6` and no default route.
    package func addHost() async throws -> TestHost {
        try await adopt(try await TestHost(number: nextNumber(), inside: hub))
    }

    /// Gives `host` one more interface on the switch, and waits until it is up.
    package func connect(_ host: TestHost, interface: String, addresses: [String]) async throws {
        let port = Self.port(host, interface)
        try await hub.shell(
            """
            ip link add name \(port) type veth peer name \(interface) netns \(host.pid)
            ip link set \(port) master switch up
            """)
        try await host.shell(
            addresses.map { "ip address add \($0) dev \(interface)\n" }.joined() + "ip link set \(interface) up")
        try await eventually("\(interface) to come up") {
            guard try await hub.shell("bridge link show dev \(port)").contains("forwarding") else { return false }
            let state = try await host.shell("ip address show dev \(interface)")
            return state.contains("state UP") && state.contains("fe80::") && !state.contains("tentative")
        }
    }

    /// Pulls a host's cable out, or puts it back. The interface stays switched on, and loses its carrier.
    package func setCable(of host: TestHost, interface: String = "eth0", plugged: Bool) async throws {
        try await hub.shell("ip link set \(Self.port(host, interface)) \(plugged ? "up" : "down")")
    }

    /// Runs `body` in a process that is itself host 1 of a new network, for tests that call the library directly.
    ///
    /// The calling test runs again in that process, so this must be all that it does, and it can take no arguments.
    package static func inside(
        file: String = #fileID, test: String = #function, _ body: (TestNetwork, TestHost) async throws -> Void
    ) async throws {
        let namespace = try FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/ns/net")
        let proof = "ran \(test) on its own network"
        if let outer = ProcessInfo.processInfo.environment[marker] {
            guard outer != namespace else { throw FixtureError("\(marker) is set outside a test's namespace") }
            let network = try await TestNetwork()
            try await body(network, try await network.adopt(TestHost(currentWithNumber: network.nextNumber())))
            return withExtendedLifetime(network) { print(proof) }
        }
        let host = try await TestHost(number: 1)
        let filter = "^\(file.prefix { $0 != "/" })\\..*\\b\(test.prefix { $0 != "(" })\\("
        let result = try await host.run(
            try FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe"),
            ["--testing-library", "swift-testing", "--filter", filter], environment: [marker: namespace],
            timeout: .seconds(120))
        withExtendedLifetime(host) {}
        guard result.status == 0, result.output.contains(proof) else {
            throw FixtureError("on its own network: \(result.output.suffix(4000)) \(result.errors.suffix(4000))")
        }
    }

    private func nextNumber() -> Int {
        hosts.withLock {
            $0.count += 1
            return $0.count
        }
    }

    private func adopt(_ host: TestHost) async throws -> TestHost {
        hosts.withLock { $0.all.append(host) }
        try await connect(host, interface: "eth0", addresses: ["\(host.ipv4)/24", "\(host.ipv6)/64"])
        return host
    }

    private static func port(_ host: TestHost, _ interface: String) -> String { "h\(host.number)\(interface)" }
}
