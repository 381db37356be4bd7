import FerryReachability
import FerryTestSupport
import Foundation
import Testing

@Suite struct DerivationTests {
    private func link(
        _ index: UInt32, _ kind: FerryNetworkPath.Interface.Kind, _ address: String, isUp: Bool = true
    ) -> NetworkInterface {
        NetworkInterface(
            index: index, name: kind.rawValue, kind: kind, flags: isUp ? [.up, .running, .carrier] : [.up],
            addresses: [.init(ip(address), prefixLength: 24)])
    }

    /// A machine whose way to the internet is its first interface.
    private func machine(_ links: NetworkInterface...) -> NetworkState {
        var state = NetworkState(interfaces: links)
        let source = links[0].addresses[0].address
        for far in state.internet where far.isIPv6 == source.isIPv6 {
            state.routes[far] = NetworkState.Route(interface: links[0].index, source: source)
        }
        return state
    }

    @Test func aDefaultRouteNeedsAnAddressThatCanBeAnswered() {
        #expect(machine(link(2, .wired, "fe80::1")).path(to: nil).status == .unreachable)
        #expect(machine(link(2, .wired, "fd00::1")).path(to: nil).supportsIPv6)
    }

    @Test func aLocalNetworkIsNeverTakenForTheInternet() {
        #expect(machine(link(2, .wired, "203.0.113.1")).internet.first == ip("198.51.100.254"))
    }

    @Test func aTunnelWithoutABypassRouteDependsOnTheOtherLinks() {
        let tunnel = link(5, .vpn, "10.9.0.1")
        #expect(machine(tunnel).path(to: nil).status == .reachable)
        #expect(machine(tunnel, link(2, .cellular, "10.1.0.1")).path(to: nil).isMetered)
        #expect(machine(tunnel, link(2, .wifi, "10.1.0.1", isUp: false)).path(to: nil).status == .requiresLink)
    }

    @Test(arguments: [
        ("", true), ("0", false), ("-wifi", false), ("eth0, -wifi", false), ("no,wifi", true), ("-*", false),
        ("eth0", true),
    ])
    func theUserOverrulesNetworkManager(variable: String, isMetered: Bool) {
        let metering = Metering(user: Metering.userWord(in: variable), networkManager: ["wifi": true])
        #expect(machine(link(2, .wifi, "10.1.0.1")).path(to: nil, metering: metering).isMetered == isMetered)
    }

    @Test(arguments: [(0, true), (17, true), (18, false), (32, false)])
    func prefixesAreComparedByTheBit(bits: Int, isShared: Bool) {
        #expect(ip("10.1.128.0").sharesPrefix(with: ip("10.1.192.0"), bits: bits) == isShared)
    }

    @Test func netlinkMessagesCutShortAreLeftOut() {
        func words(_ values: UInt32...) -> [UInt8] { values.withUnsafeBytes { Array($0) } }
        // RTM_NEWADDR for 10.0.0.1/24 on interface 3.
        let message: [UInt8] = words(32, 20, 1, 0) + [2, 24, 0, 0] + words(3, 0x2_0008) + [10, 0, 0, 1]
        for length in 0...64 {
            let found = NetlinkMessage.split((message + message).prefix(length)).compactMap { $0.address?.address }
            #expect(found == Array(repeating: .init(ip("10.0.0.1"), prefixLength: 24), count: length / 32))
        }
    }
}
