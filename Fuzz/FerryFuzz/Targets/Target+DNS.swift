import FerrySockets

@testable import FerryCore
@testable import FerryDiscovery
@testable import FerryReachability

extension Target {
    static let dns = Target(
        name: "dns", binaries: { Host.fresh.sent.map(\.bytes) + [Host.question.bytes] },
        words: "\u{5}local \u{4}_tcp \u{5}_demo \u{4}_sub \u{9}_services \u{7}_dns-sd \u{4}_udp \u{4}host \u{4}Name",
        check: { input in
            let text = FerryTXTRecord(wire: input)
            use(FerryTXTRecord(wire: text.wire))
            guard let message = DNSMessage(bytes: input, keepsPartialResponse: true) else { return }
            expectEqual(DNSMessage(bytes: message.bytes), message, "a message that is written can be read")
            for record in message.records.prefix(8) {
                expectEqual(DNSName(labels: record.name.labels), record.name, "a name is its labels")
                let id = FerryService.ID(record.name)
                use(record.name.description, id?.name, id?.domain, id?.splitAtDots, try? id?.type.checkNamingRules())
            }
            var host: Host = input.count % 2 == 0 ? .fresh : .probing
            host.sent = []
            host.receive(input, fromPort: input.count % 3 == 0 ? 4000 : Link.port)
            if input.count % 5 == 0 { host.wake() }
            host.run(turns: 6)
            for message in host.sent { expectEqual(DNSMessage(bytes: message.bytes), message, "a reply can be read") }
        })
}

/// A responder and a querier in made-up time, with no socket.
private struct Host {
    static let type: DNSName = DNSName("_demo._tcp.local") ?? .local
    static let question = DNSMessage(questions: [DNSQuestion(key: DNSKey(type, .ptr))])
    static let probing = Host(turns: 2)
    /// It has just announced its service.
    static let fresh = Host(turns: 10)

    private static let link = Link(index: 1, addresses: [NetworkInterface.Address(address(1), prefixLength: 24)])

    var sent: [DNSMessage] = []
    private var querier = Querier(jitter: Jitter(seed: 1))
    private var responder = Responder(jitter: Jitter(seed: 1))
    private var now = Uptime(nanoseconds: 1 << 40)

    private init(turns: Int) {
        querier.setLinks([Self.link], now: now)
        querier.start(asking: [DNSKey(Self.type, .ptr)], now: now)
        responder.setLinks([Self.link], now: now)
        let service = Claim.Service(type: Self.type, host: "host", port: 80, text: [3] + "a=b".bytes)
        responder.publish(service, named: "Name", as: 1, now: now)
        run(turns: turns)
    }

    mutating func receive(_ bytes: [UInt8], fromPort port: UInt16) {
        let source = FerrySocketAddress(Self.address(2), port: port)
        guard let arrival = Arrival(bytes, on: Self.link, from: source) else { return }
        querier.receive(arrival, now: now)
        sent += responder.receive(arrival, now: now).map(\.message)
    }

    mutating func wake() {
        querier.wake(now: now)
        responder.wake(now: now)
    }

    mutating func run(turns: Int) {
        for _ in 0..<turns where min(querier.deadline, responder.deadline) < .never {
            now = max(now, min(querier.deadline, responder.deadline))
            sent += (querier.advance(to: now) + responder.advance(to: now)).map(\.message)
        }
    }

    private static func address(_ last: UInt8) -> FerryIPAddress {
        FerryIPAddress(bytes: [192, 0, 2, last]) ?? .unspecified(isIPv6: false)
    }
}
