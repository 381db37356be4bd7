import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@testable import FerryDiscovery

@Suite struct BonjourTests {
    let type: FerryServiceType

    init() throws { type = try FerryServiceType("_demo._tcp") }

    @Test func aServiceListensIsConnectedToAndIsUpdated() async throws {
        try await TestNetwork.inside { _, here in
            try await here.prepared()
            let ours = try await FerryBonjour.publish("Café 2.0", type: type, port: nil)
            let seen = Recorder(FerryBonjour.browse(type, in: "local."))
            let service = try await seen.sees { $0.value.id.name == "Café 2.0" }
            #expect(service.addresses.prefix(2) == [ip(here.ipv6), ip(here.ipv4)])
            #expect(service.addresses.last?.description.hasSuffix("%eth0") == true)
            let client = try await FerryBonjour.connect(to: service.id)
            try await client.write(Data("ahoy".utf8))
            #expect(try await ours.listener?.accept()?.read(exactly: 4) == Data("ahoy".utf8))
            await ours.update(txt: try FerryTXTRecord(["state=busy"]))
            try await seen.sees { if case .updated(let new) = $0 { new.txt["state"] == "busy" } else { false } }
            await ours.withdraw()
            #expect(await ours.names.first { _ in true } == nil)
            try await seen.seesRemoval { $0.id == service.id }
        }
    }

    @Test func linksAreFollowedAndTheirAbsenceIsNamed() async throws {
        try await TestNetwork.inside { network, here in
            try await here.prepared().shell("ip link set eth0 multicast off")
            let error = await #expect(throws: FerryError.self) {
                for try await _ in FerryBonjour.browse(type) { break }
            }
            #expect(error?.code == .noMulticastInterface)
            try await network.connect(here, interface: "eth1", addresses: ["10.77.0.11/24"])
            let ours = try await FerryBonjour.publish("A", type: type, port: 1)
            let seen = Recorder(FerryBonjour.browse(type))
            // Both are on one switch, so each hears the other's probes.
            try await network.connect(here, interface: "eth2", addresses: ["10.77.0.12/24"])
            try await seen.sees { $0.value.addresses.contains(ip("10.77.0.12")) }
            try await here.shell("ip link delete eth1; ip link delete eth2")
            try await seen.seesRemoval { _ in true }
            #expect(seen.batches.joined().allSatisfy { $0.value.id == ours.id && $0.value.host == "host1-ferry.local" })
        }
    }

    @Test func plainClientsAreAnsweredOnlyOnTheLinkAndRubbishHarmsNothing() async throws {
        try await TestNetwork.inside { network, here in
            try await here.prepared().shell("ip route add 192.0.2.0/24 dev eth0")
            let there = try await network.addHost().prepared()
            try await there.shell("ip address add 192.0.2.2/24 dev eth0; ip route add 224.0.0.0/4 dev eth0")
            var options = FerryPublication.Options()
            options.hostName = "Kitchen.local"
            let ours = try await FerryBonjour.publish("A", type: type, port: 1, options: options)
            let script = #"""
                import socket
                query = b"\0\7\0\0\0\1\0\0\0\0\0\0\7kitchen\5local\0\0\1\0\1"
                for source, target, wait in [("10.77.0.2", "224.0.0.251", 15), ("10.77.0.2", "10.77.0.1", 15),
                                             ("192.0.2.2", "10.77.0.1", 0.5)]:
                    s = socket.socket(type=socket.SOCK_DGRAM)
                    s.bind((source, 0))
                    s.settimeout(wait)
                    for length in range(len(query) + 1):
                        s.sendto(query[:length], (target, 5353))
                    try:
                        reply = s.recv(512)
                        print(reply[1], socket.inet_aton("10.77.0.1") in reply)
                    except TimeoutError:
                        print("silence")
                """#
            #expect(try await there.run("/usr/bin/python3", ["-c", script]).output == "7 True\n7 True\nsilence\n")
            await ours.withdraw()
        }
    }

    @Test func anAliasIsFollowedWhenItComesByUnicast() async throws {
        try await TestNetwork.inside { network, here in
            try await here.prepared(.ipv4)
            // It answers only questions that allow unicast, with the alias compressed.
            let script = #"""
                import socket
                s = socket.socket(type=socket.SOCK_DGRAM)
                s.bind(("", 5353))
                s.setsockopt(0, socket.IP_ADD_MEMBERSHIP, socket.inet_aton("224.0.0.251") + socket.inet_aton("10.77.0.2"))
                print("ready")
                while True:
                    query, asker = s.recvfrom(2000)
                    if query.endswith(b"\x80\1"):
                        s.sendto(b"\0\0\x84\0\0\0\0\2\0\0\0\0\4wiki\5local\0\0\5\x80\1\0\0\0\x78\0\6\3box\xc0\x11"
                                 b"\xc0\x22\0\1\x80\1\0\0\0\x78\0\4\x0a\x4d\0\2", asker)
                """#
            let responder = try await network.addHost().start("/usr/bin/python3", ["-uc", script])
            _ = try await responder.firstLine()
            #expect(try await FerryBonjourResolver().addresses(for: "wiki.local") == [ip("10.77.0.2")])
            // The machine's unicasts are then left to other programs.
            try await eventually { try await !here.shell("ss -Hlun").contains("0.0.0.0:5353") }
            withExtendedLifetime(responder) {}
        }
    }

    @Test func thePortIsSharedWithAProgramThatSetsOnlyReusePort() async throws {
        try await TestNetwork.inside { _, here in
            let other = try await here.prepared(.ipv4).start("socat", ["-u", "UDP4-RECV:5353,reuseport", "/dev/null"])
            try await eventually { try await here.shell("ss -Hlun").contains(":5353") }
            let ours = try await FerryBonjour.publish("A", type: type, port: 1)
            #expect(try await FerryBonjour.resolve(ours.id).port == 1)
            withExtendedLifetime((other, ours)) {}
        }
    }

    @Test func failuresAreNamed() async throws {
        try await TestNetwork.inside { _, here in
            try await here.prepared()
            func failure(_ body: () async throws -> Any) async -> String {
                do { return "got \(try await body())" } catch {
                    return "\((error as? FerryError)?.code as Any) \(error)"
                }
            }
            var options = FerryPublication.Options()
            options.domain = "example.test"
            #expect(
                await failure { try await FerryBonjour.publish("A", type: type, port: 1, options: options) }.contains(
                    "\"example.test\""))
            (options.domain, options.allowsRenaming) = ("local", false)
            let first = try await FerryBonjour.publish("A", type: type, port: 1, options: options)
            #expect(
                await failure { try await FerryBonjour.publish("a", type: type, port: 2, options: options) }.contains(
                    "serviceNameTaken"))
            #expect(await failure { try await FerryBonjour.connect(to: first.id) }.contains("cannotConnect"))
            let absent = try FerryService.ID(name: "B", type: type)
            #expect(
                await failure { try await FerryBonjour.resolve(absent, timeout: .milliseconds(50)) }.contains(
                    "serviceNotFound"))
            let resolver = FerryBonjourResolver(timeout: .milliseconds(50))
            #expect(await failure { try await resolver.addresses(for: "absent.local") }.contains("hostNotFound"))
            #expect(
                await failure { try await FerryBonjour.types(in: "sd.test").first { _ in true } as Any }.contains(
                    "No name server"))
            let waiting = Task { try await FerryBonjour.resolve(absent, timeout: .seconds(600)) }
            waiting.cancel()
            await #expect(throws: CancellationError.self) { try await waiting.value }
            await first.withdraw()
        }
    }
}
