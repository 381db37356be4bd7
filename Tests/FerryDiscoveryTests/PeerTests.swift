import FerryCore
import FerryDiscovery
import FerryTestSupport
import Foundation
import Testing

/// Each test runs in a network of its own, beside programs that share no code with Ferry.
@Suite struct PeerTests {
    let type: FerryServiceType

    init() throws { type = try FerryServiceType("_demo._tcp") }

    /// Each finds the other, Ferry yields a name that is taken, and each hears the other's goodbye.
    func exchange(with kind: Peer.Kind, _ family: Family, here: TestHost, there: TestHost) async throws {
        try await here.prepared(family)
        if there !== here { try await there.prepared(family) }
        let peer = try await Peer(kind, on: there, family: family)
        let seen = Recorder(FerryBonjour.browse(type))
        let theirs = try await seen.sees { $0.value.addresses.contains(ip(there.address(family))) }
        #expect([theirs.id.name, theirs.host, theirs.txt["K"]] == ["Theirs", "\(there.name).local", "v"])
        #expect(theirs.port == 81)
        let resolved = try await FerryBonjour.resolve(.init(name: "tHEIRS", type: FerryServiceType("_DEMO._tcp")))
        #expect(resolved.port == 81)
        #expect(try await FerryBonjourResolver().addresses(for: theirs.host).contains(ip(there.address(family))))

        let ours = try await FerryBonjour.publish("Theirs", type: type, port: 8042, txt: FerryTXTRecord(["by=ferry"]))
        #expect([ours.id.name, ours.host] == ["Theirs (2)", "host1-ferry.local"])
        try await peer.sees("=;", "8042", "by=ferry", family == .ipv6 ? "::" : here.ipv4)
        await ours.withdraw()
        try await peer.sees("-;", kind == .avahi ? #"Theirs\032\0402\041"# : "Theirs (2)")
        peer.publisher.send(SIGTERM)
        try await seen.seesRemoval { $0.id == theirs.id }
        #expect(peer.daemon?.errors.contains("conflict") != true)
    }

    @Test func avahiOverIPv4() async throws {
        try await TestNetwork.inside { try await exchange(with: .avahi, .ipv4, here: $1, there: $0.addHost()) }
    }

    @Test func avahiOverIPv6() async throws {
        try await TestNetwork.inside { try await exchange(with: .avahi, .ipv6, here: $1, there: $0.addHost()) }
    }

    @Test func avahiOnTheSameHost() async throws {
        try await TestNetwork.inside { try await exchange(with: .avahi, .both, here: $1, there: $1) }
    }

    @Test func zeroconfOverIPv4() async throws {
        try await TestNetwork.inside { try await exchange(with: .zeroconf, .ipv4, here: $1, there: $0.addHost()) }
    }

    @Test func zeroconfOverIPv6() async throws {
        try await TestNetwork.inside { try await exchange(with: .zeroconf, .ipv6, here: $1, there: $0.addHost()) }
    }

    /// Every fifth packet is dropped each way. Chance would now and then drop enough to outlast any timeout.
    func survivesLoss(with kind: Peer.Kind, here: TestHost, there: TestHost) async throws {
        for host in [here, there] {
            try await host.prepared(.ipv4).shell(
                """
                nft 'add table ip loss; add chain ip loss in { type filter hook prerouting priority raw; }
                    add rule ip loss in udp dport 5353 ip saddr != \(host.ipv4) numgen inc mod 5 == 0 counter drop'
                """)
        }
        let peer = try await Peer(kind, on: there, family: .ipv4)
        let seen = Recorder(FerryBonjour.browse(type))
        let ours = try await FerryBonjour.publish("Ours", type: type, port: 8042)
        try await seen.sees { $0.value.port == 81 }
        try await peer.sees("=;", "Ours", "8042")
        for host in [here, there] { #expect(try await !host.shell("nft list ruleset").contains("packets 0 ")) }
        await ours.withdraw()
    }

    @Test func avahiThroughPacketLoss() async throws {
        try await TestNetwork.inside { try await survivesLoss(with: .avahi, here: $1, there: $0.addHost()) }
    }

    @Test func zeroconfThroughPacketLoss() async throws {
        try await TestNetwork.inside { try await survivesLoss(with: .zeroconf, here: $1, there: $0.addHost()) }
    }

    @Test func aHostThatVanishesIsRemovedWhenItsRecordsExpire() async throws {
        try await TestNetwork.inside { network, here in
            try await here.prepared()
            let there = try await network.addHost().prepared()
            let peer = try await Peer(.zeroconf, on: there, family: .ipv4, ttl: 3)
            let seen = Recorder(FerryBonjour.browse(type))
            try await seen.sees { $0.value.port == 81 }
            try await network.setCable(of: there, plugged: false)
            try await seen.seesRemoval { $0.port == 81 }
            #expect(peer.publisher.result == nil)
        }
    }

    @Test func avahiYieldsToOurNameAndSubtypesAndTypesAreFound() async throws {
        try await TestNetwork.inside { network, here in
            try await here.prepared()
            let there = try await network.addHost().prepared()
            let ours = try await FerryBonjour.publish("Theirs", type: FerryServiceType("_demo._tcp,_blue"), port: 8042)
            let peer = try await Peer(.avahi, on: there, family: .both)
            #expect(peer.publisher.errors.contains("Theirs #2"))
            let red = Recorder(FerryBonjour.browse(try FerryServiceType("_red._sub._demo._tcp")))
            #expect(try await red.sees { _ in true }.id.name == "Theirs #2")
            try await Recorder(FerryBonjour.types()).sees { $0 == .added(type) }
            let blue = try there.start("stdbuf", ["-oL", "avahi-browse", "-pk", "_blue._sub._demo._tcp"])
            #expect(try await blue.firstLine().contains(";Theirs;"))
            #expect(red.batches.joined().allSatisfy { $0.value.port == 81 })
            withExtendedLifetime((ours, peer)) {}
        }
    }

    @Test func avahiAndFerryResolveAllOfFiveHundredServices() async throws {
        try await TestNetwork.inside { network, here in
            try await here.prepared(.ipv4)
            let peer = try await Peer(.avahi, on: network.addHost().prepared(.ipv4), family: .ipv4)
            let ours = try await withThrowingTaskGroup(of: FerryPublication.self) { [type] group in
                for number in 0..<500 {
                    group.addTask { try await FerryBonjour.publish("S\(number)", type: type, port: 8042) }
                }
                return try await group.reduce(into: []) { $0.append($1) }
            }
            let seen = Recorder(FerryBonjour.browse(type))
            try await eventually { Set(seen.batches.joined().map(\.value.id)).isSuperset(of: ours.map(\.id)) }
            #expect(seen.batches.count < 100)
            try await eventually {
                let lines = peer.browser.output.utf8.split(separator: 10).map { $0.split(separator: 59) }
                return Set(lines.filter { $0.count > 8 && $0[8].elementsEqual("8042".utf8) }.map { Array($0[3]) }).count
                    == 500
            }
            withExtendedLifetime(ours) {}
        }
    }

    @Test func unicastDomainsAreDiscoveredAndBrowsed() async throws {
        try await TestNetwork.inside { network, here in
            let there = try await network.addHost().prepared()
            try await here.prepared(resolver: "nameserver \(there.ipv4)\\nsearch office.test\\n")
            // So many that the list comes by TCP.
            let services = (0..<40).map { "service-\($0)._demo._tcp.sd.test" }.flatMap {
                ["--ptr-record=_demo._tcp.sd.test,\($0)", "--srv-host=\($0),box.test,82", "--txt-record=\($0),k=v"]
            }
            let server = try there.start(
                "dnsmasq",
                [
                    "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/test/arpa/",
                    "--host-record=box.test,10.77.0.9", "--ptr-record=b._dns-sd._udp.office.test,sd.test",
                    "--ptr-record=r._dns-sd._udp.0.0.77.10.in-addr.arpa,new.test",
                    "--ptr-record=b._dns-sd._udp.home.test,den.test", "--local-ttl=3600",
                ] + services)
            try await server.waitUntil("start") { server.errors.contains("started") }
            try await Recorder(FerryBonjour.browsingDomains()).sees { $0 == .added("sd.test") }
            try await Recorder(FerryBonjour.registrationDomains()).sees { $0 == .added("new.test") }
            let seen = Recorder(FerryBonjour.browse(type))
            try await eventually { Set(seen.batches.joined().map(\.value.id)).count == 40 }
            let service = try await FerryBonjour.resolve(.init(name: "service-7", type: type, domain: "sd.test"))
            #expect(service.addresses == [ip("10.77.0.9")] && service.port == 82 && service.txt["k"] == "v")

            // On another network, whose file names another search domain.
            let domains = Recorder(FerryBonjour.browsingDomains())
            try await domains.sees { $0 == .added("sd.test") }
            try await here.shell(
                "printf 'nameserver \(there.ipv4)\\nsearch home.test\\n' > /run/resolv.conf; ip address add 10.78.0.1/24 dev eth0"
            )
            try await domains.sees { $0 == .added("den.test") }
            try await domains.seesRemoval { $0 == "sd.test" }
            withExtendedLifetime(server) {}
        }
    }
}
