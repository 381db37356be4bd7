import FerryCore
import FerryReachability
import Testing

@testable import FerryDiscovery

@Suite struct ResponderTests {
    let name = dns("A._demo._tcp.local")
    var pointer: DNSRecord { DNSRecord(name: Simulation.type, content: .pointer(name), ttl: 4500) }

    func settled(hosts: Int = 1) -> Simulation {
        var net = Simulation(hosts: hosts)
        net.publish("A", on: 0)
        net.run(for: 10)
        return net
    }

    func query(_ key: DNSKey, known: [DNSRecord] = [], unicast: Bool = false) -> DNSMessage {
        DNSMessage(id: 7, questions: [DNSQuestion(key: key, wantsUnicast: unicast)], answers: known)
    }

    @Test func probesThriceAnnouncesThriceAndFallsSilent() {
        let net = settled()
        #expect(net.log.map { (($0.time - net.log[0].time) * 1000).rounded() } == [0, 250, 500, 750, 1750, 3750])
        #expect(net.log.map(\.message.authorities.count) == [3, 3, 3, 0, 0, 0])
        #expect(net.log.map(\.message.answers.count) == [0, 0, 0, 5, 5, 5])
        #expect(net.hosts[0].responder.deadline == .never)
    }

    @Test(arguments: 0..<8 as Range<UInt64>) func hostsThatStartTogetherEndWithDifferentNames(seed: UInt64) {
        var net = Simulation(hosts: 3, seed: seed)
        for host in 0..<3 { net.publish("A", on: host, hostName: "h") }
        net.run(for: 20)
        let words = (0..<3).map { net.status($0).split(separator: " on ").map(String.init) }
        #expect(Set(words.map(\.first)) == ["A", "A (2)", "A (3)"])
        #expect(Set(words.map(\.last)) == ["h", "h-2", "h-3"])
    }

    @Test func aLatecomerYieldsOrFailsAndALongNameIsCutToFit() {
        var net = settled(hosts: 3)
        net.publish("a", on: 1)
        net.publish("A", on: 2, renames: false)
        net.run(for: 5)
        #expect((0..<3).map { net.status($0) } == ["A on h0", "a (2) on h1", "gone"])
        var claim = Claim(label: String(repeating: "é", count: 31), service: .init(type: .local, host: "h", port: 1))
        claim.rename()
        #expect(claim.name.firstLabel == Array((String(repeating: "é", count: 29) + " (2)").utf8))
    }

    @Test(arguments: [("A (2)", "A (3)"), ("A (2024)", "A (2024) (2)"), ("A ()", "A () (2)")])
    func aNameThatWasAlreadyNumberedCountsOn(label: String, next: String) {
        var claim = Claim(label: label, service: .init(type: .local, host: "h", port: 1))
        claim.rename()
        #expect(claim.name.firstLabel == Array(next.utf8))
    }

    @Test func aUniqueSetGoesWholeAndInPacketsThatFit() {
        var net = Simulation(hosts: 1)
        let addresses = (1...200).map { NetworkInterface.Address(ip("10.0.1.\($0)"), prefixLength: 16) }
        net.setLinks([Link(index: 1, addresses: addresses)], of: 0)
        net.publish("A", on: 0)
        net.run(for: 10)
        let known = DNSRecord(name: dns("h0.local"), content: .address(ip("10.0.1.1")), ttl: 120)
        for isUnicast in [true, false] {
            let sent = net.inject(query(known.key, known: [known], unicast: isUnicast))
            #expect(sent.flatMap(\.message.answers).count == 200)
            #expect(sent.allSatisfy { $0.message.bytes.count <= 1452 })
        }
    }

    @Test func addressesFlushedByOurOtherInterfaceAreSaidAgain() {
        var net = settled(hosts: 2)
        let second = Link(index: 2, addresses: [.init(ip("10.0.2.1"), prefixLength: 16)])
        net.setLinks(net.hosts[0].links + [second], of: 0)
        net.run(for: 10)
        #expect(net.hosts[1].querier.cache[DNSKey(dns("h0.local"), .a)].count == 2)
        #expect(net.hosts[0].responder.deadline == .never)
    }

    @Test func aShortenedLifeIsCorrectedOnceASecond() {
        var net = settled()
        let short = DNSMessage(flags: .answer, answers: [pointer.with(ttl: 5)])
        #expect((0..<19).flatMap { _ in net.inject(short, wait: 0.1) }.count == 2)
    }

    @Test func anAnswerWaitsForTheLastOfTheKnownAnswers() {
        var net = settled()
        var first = query(Simulation.browsing)
        first.flags = .truncated
        #expect(net.inject(first, wait: 0.3).isEmpty)
        #expect(net.inject(DNSMessage(flags: .truncated), wait: 0.39).isEmpty)
        #expect(net.inject(DNSMessage()).count == 1)
    }

    @Test func aProbeThatAsksForUnicastGetsItAtOnce() {
        var net = settled()
        var probe = query(DNSKey(name, .any), unicast: true)
        probe.authorities = [DNSRecord(name: name, content: .text([1, 120]), ttl: 4500)]
        _ = net.inject(probe, wait: 0.01)
        #expect(net.inject(probe, wait: 0).map(\.departure.destination?.port) == [5353])
    }

    @Test func twoNetworksThatAreJoinedSettleTheirConflict() {
        var net = settled(hosts: 2)
        net.hosts[1].isPlugged = false
        net.publish("A", on: 1)
        net.run(for: 10)
        net.hosts[1].isPlugged = true
        _ = net.inject(query(DNSKey(name, .srv)), wait: 10)
        #expect(Set((0..<2).map { net.status($0).dropLast(6) }) == ["A", "A (2)"])
    }

    @Test func hearingItselfOnAnotherInterfaceOrLateIsNoConflict() {
        var net = Simulation(hosts: 1, links: 3)
        net.publish("A", on: 0)
        net.run(for: 10)
        let echo = net.log[net.log.count - 1].message
        net.hosts[0].responder.update(1, text: [1, 120], now: net.now)
        #expect(net.inject(echo, wait: 10).allSatisfy { $0.message.authorities.isEmpty })
        #expect(net.status(0) == "A on h0")
    }

    @Test func fifteenConflictsSlowTheProbes() {
        var net = Simulation(hosts: 2)
        for number in 0..<20 { net.publish("A", on: 0, as: number) }
        net.run(for: 10)
        net.log = []
        net.publish("A", on: 1)
        net.run(for: 60)
        let times = net.log.filter { $0.host == 1 && !$0.message.authorities.isEmpty }.map(\.time)
        #expect(zip(times.dropFirst(), times).count { $0 - $1 >= 5 } == 6)
        #expect(net.status(1) == "A (21) on h1")
    }

    @Test func aSharedAnswerWaitsBringsItsAdditionalsAndGoesOnceASecond() throws {
        var net = settled()
        let sent = try #require(net.inject(query(Simulation.browsing)).first)
        #expect((10.019...10.121).contains(sent.time))
        #expect(sent.message.answers == [pointer])
        #expect(Set(sent.message.additionals.map(\.content.type)) == [.srv, .txt, .a, .nsec])
        #expect(net.inject(query(Simulation.browsing), wait: 2).isEmpty)
        #expect(net.inject(query(Simulation.browsing, known: [pointer.with(ttl: 2250)])).isEmpty)
        #expect(net.inject(query(Simulation.browsing, known: [pointer.with(ttl: 2249)])).count == 1)
    }

    @Test func anotherHostsAnswerStandsForOurs() {
        var net = settled()
        _ = net.inject(query(Simulation.browsing), wait: 0.01)
        #expect(net.inject(DNSMessage(flags: .answer, answers: [pointer])).isEmpty)
    }

    @Test func aMissingTypeIsDeniedAtOnce() {
        var net = settled()
        let answers = net.inject(query(DNSKey(dns("H0.local"), .aaaa)), wait: 0).flatMap(\.message.answers)
        #expect(answers.map { Array($0.content.bytes.suffix(3)) } == [[0, 1, 0x40]])
    }

    @Test func legacyAndUnicastQuestionsAreAnsweredByUnicast() throws {
        var net = settled()
        let legacy = try #require(net.inject(query(DNSKey(name, .srv)), port: 4000).first)
        #expect(legacy.departure.destination?.port == 4000)
        #expect(legacy.message.id == 7 && legacy.message.questions.count == 1 && legacy.message.answers.count == 1)
        #expect(legacy.message.records.allSatisfy { $0.ttl == 10 && !$0.isUnique })
        #expect(
            net.inject(query(DNSKey(name, .srv), unicast: true), wait: 40).map(\.departure.destination?.port) == [5353])
        #expect(net.inject(query(DNSKey(name, .srv), unicast: true)).map(\.departure.destination) == [nil])
        let replies = (0..<300).flatMap { _ in net.inject(query(DNSKey(name, .txt)), port: 4000, wait: 0) }
        #expect(replies.count == 200)
    }

    @Test func rapidUpdatesAreThinnedAndTheLastArrives() {
        var net = settled(hosts: 2)
        net.log = []
        for value in UInt8(1)...120 {
            net.hosts[0].responder.update(1, text: [1, value], now: net.now)
            net.run(for: 0.5)
        }
        #expect(Set(net.log.flatMap(\.message.answers).filter { $0.content.type == .txt }).count <= 10)
        net.run(for: 20)
        #expect(net.hosts[1].querier.cache[DNSKey(name, .txt)].keys.map(\.content) == [.text([1, 120])])
    }

    @Test func aGoodbyeRemovesTheServiceButNotATypeThatAnotherHostHas() {
        var net = settled(hosts: 3)
        net.publish("B", on: 1)
        net.run(for: 10)
        net.hosts[0].responder.withdraw(1, now: net.now)
        net.run(for: 2)
        let cache = net.hosts[2].querier.cache
        #expect(cache[Simulation.browsing].keys.map(\.content) == [.pointer(dns("B._demo._tcp.local"))])
        #expect(cache[DNSKey(dns("_services._dns-sd._udp.local"), .ptr)].count == 1)
    }

    @Test func aNewAddressReplacesTheOld() {
        var net = settled(hosts: 2)
        net.setLinks([Link(index: 1, addresses: [.init(ip("10.0.1.50"), prefixLength: 16)])], of: 0)
        net.run(for: 2)
        #expect(
            net.hosts[1].querier.cache[DNSKey(dns("h0.local"), .a)].keys.map(\.content) == [.address(ip("10.0.1.50"))])
    }
}
