import FerryReachability
import FerryTestSupport
import Foundation
import Testing

@Suite struct SystemMonitorTests {
    let monitor = FerrySystemPathMonitor()

    @Test func followsRoutesCablesAndLinks() async throws {
        try await TestNetwork.inside { network, host in
            #expect(try await monitor.path().status == .localOnly)
            #expect(try await monitor.path(to: ip("10.77.0.9")).isDirect)
            #expect(try await monitor.path(to: ip("::ffff:10.77.0.9")).isDirect)
            #expect(try await monitor.path(to: ip("fe80::9%eth0")).isDirect)
            #expect(try await monitor.path(to: ip("10.77.0.1")).uses(.loopback))
            #expect(try await monitor.path(to: ip("10.88.0.1")).status == .unreachable)

            let online = try await monitor.expect(
                after: { try await host.shell("ip route add default via 10.77.0.9") }, \.isReachable)
            #expect(
                online
                    == FerryNetworkPath(
                        status: .reachable, interfaces: [.init(name: "eth0", kind: .wired)],
                        gateways: [ip("10.77.0.9")], localAddresses: [ip("10.77.0.1")]))
            try await monitor.expect(
                after: { try await host.shell("ip route add default via fd77::9") }, \.supportsIPv6)
            for type in ["blackhole", "unreachable", "prohibit"] {
                try await host.shell("ip route replace \(type) 10.88.0.0/16; ip route replace \(type) fd88::/16")
                #expect(try await monitor.path(to: ip("10.88.0.1")).status == .unreachable)
                #expect(try await monitor.path(to: ip("fd88::1")).status == .unreachable)
            }

            try await monitor.expect(after: { try await network.setCable(of: host, plugged: false) }) {
                $0.status == .requiresLink
            }
            try await monitor.expect(after: { try await network.setCable(of: host, plugged: true) }, \.isReachable)
            try await monitor.expect(after: { try await host.shell("ip link set eth0 down") }) {
                $0.status == .unreachable
            }
            #expect(try await monitor.path(to: ip("10.77.0.9")).status == .requiresLink)
            #expect(try await monitor.path(to: ip("127.0.0.1")).isDirect)
        }
    }

    @Test func seesThroughAVPNToItsCarrier() async throws {
        try await TestNetwork.inside { network, host in
            try await network.connect(host, interface: "wwan0", addresses: ["10.78.0.1/24"])
            try await host.disguise("eth0", as: "wlan")
            try await host.disguise("wwan0", as: "wwan")
            try await host.shell(
                "ip route add default via 10.77.0.9 metric 600; ip route add default via 10.78.0.9 metric 700")
            #expect(try await monitor.path().interfaces == [.init(name: "eth0", kind: .wifi)])

            let tunnel = try host.start("socat", ["-u", "TUN:10.99.0.1/24,tun-name=tun0,iff-up", "OPEN:/dev/null"])
            try await tunnel.waitUntil("make its device") { try await monitor.path(to: ip("10.99.0.2")).uses(.vpn) }
            try await host.shell("ip route add default dev tun0 table 51820")
            // As wg-quick does it: the main table keeps its default route, and only rules change.
            let rules = "ip rule add not fwmark 51820 table 51820; ip rule add table main suppress_prefixlength 0"
            let tunnelled = try await monitor.expect(after: { try await host.shell(rules) }) { $0.uses(.vpn) }
            #expect(tunnelled.interfaces.map(\.name) == ["tun0", "eth0"] && !tunnelled.isMetered)

            // The kernel drops the default route with its address, and does not say so.
            let mobile = try await monitor.expect(
                after: { try await host.shell("ip -4 address flush eth0") }, \.isMetered)
            #expect(mobile.interfaces.map(\.kind) == [.vpn, .cellular])
            #expect(try await !FerrySystemPathMonitor(meteredInterfaces: ["wwan0": false]).path().isMetered)
            try await monitor.expect(after: { try await host.shell("ip link set wwan0 down; ip link set eth0 down") }) {
                $0.status == .requiresLink
            }
            try await tunnel.stop()
        }
    }

    @Test func staysRightAfterAnOverrunInABigTable() async throws {
        try await TestNetwork.inside { _, host in
            let before = try await NetworkWatcher.shared.interfaces()
            #expect(before.map(\.name) == ["lo", "eth0"])
            #expect(before[1].isUp && before[1].flags.contains(.multicast) && before[1].mtu == 1500)
            #expect(before[1].addresses.contains(.init(ip("fd77::1"), prefixLength: 64)))

            let routes = (0..<20_000).map { "route add 11.\($0 / 256).\($0 % 256).0/24 via 10.77.0.9\n" }.joined()
            try await host.run("ip", ["-batch", "-"], input: bytes(routes + "address add 10.66.0.1/20 dev eth0\n"))
                .checked()
            let drops = try await host.shell("awk 'NR > 1 { sum += $9 } END { print sum }' /proc/net/netlink")
            #expect(drops != "0\n")

            let after = try await NetworkWatcher.shared.interfaces()
            #expect(after[1].addresses.contains(.init(ip("10.66.0.1"), prefixLength: 20)))
            #expect(try await monitor.path(to: ip("11.70.3.1")).gateways == [ip("10.77.0.9")])
            try await monitor.expect(
                after: { try await host.shell("ip route add default via 10.77.0.9") }, \.isReachable)
        }
    }
}
