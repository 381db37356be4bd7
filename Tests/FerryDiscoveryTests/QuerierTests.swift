import FerryCore
import FerryReachability
import FerrySockets
import Testing

@testable import FerryDiscovery

@Suite struct QuerierTests {
    let host = DNSKey(dns("h.local"), .a)

    func address(_ text: String, ttl: UInt32 = 100) -> DNSMessage {
        let record = DNSRecord(name: host.name, content: .address(ip(text)), ttl: ttl, isUnique: true)
        return DNSMessage(flags: .answer, answers: [record])
    }

    func question(_ key: DNSKey) -> DNSMessage { DNSMessage(questions: [DNSQuestion(key: key)]) }

    @Test func questionsDoubleTheirIntervalUpToAnHourAndStopWhenUnwanted() {
        var net = Simulation(hosts: 1)
        net.hosts[0].querier.start(asking: [Simulation.browsing], now: net.now)
        net.run(for: 12_000)
        let gaps = zip(net.log.dropFirst(), net.log).map { ($0.time - $1.time).rounded() }
        #expect(gaps == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3600, 3600])
        net.hosts[0].querier.stop(asking: [Simulation.browsing])
        #expect(net.inject(DNSMessage(), wait: 4000).isEmpty)
        #expect(net.hosts[0].querier.deadline == .never)
    }

    @Test func aWantedRecordIsAskedForFourTimesBeforeItExpires() {
        var net = Simulation(hosts: 1)
        net.hosts[0].querier.start(asking: [host], now: net.now)
        let times = net.inject(address("10.0.0.7"), wait: 99.9).map(\.time)
        #expect(times.count == 4)
        #expect(zip(times, [80.0, 85, 90, 95]).allSatisfy { ($1...($1 + 2.01)).contains($0) })
        #expect(net.hosts[0].querier.cache[host].count == 1)
        net.run(for: 0.2)
        #expect(net.hosts[0].querier.cache[host].isEmpty)
        #expect(net.log.count == 5)
    }

    @Test func aFlushAndAGoodbyeTakeASecondAndSpareWhatCameJustBefore() {
        var net = Simulation(hosts: 1)
        func held() -> Set<UInt8> { Set(net.hosts[0].querier.cache[host].keys.map { $0.content.bytes[3] }) }
        _ = net.inject(address("10.0.0.1"), wait: 5)
        _ = net.inject(address("10.0.0.2"), wait: 0.1)
        _ = net.inject(address("10.0.0.3"), wait: 0.8)
        #expect(held() == [1, 2, 3])
        _ = net.inject(address("10.0.0.2", ttl: 0), wait: 0.9)
        #expect(held() == [2, 3])
        net.run(for: 0.2)
        #expect(held() == [3])
    }

    @Test func manyKnownAnswersSpanPacketsAndSilenceTheResponder() {
        var net = Simulation(hosts: 2)
        for number in 0..<100 { net.publish("Service number \(number)", on: 1, as: number) }
        net.run(for: 10)
        net.hosts[0].querier.start(asking: [Simulation.browsing], now: net.now)
        let sent = net.inject(DNSMessage(), wait: 0.9)
        #expect(sent.allSatisfy { $0.host == 0 && $0.message.bytes.count <= 1452 })
        #expect(sent.flatMap(\.message.answers).count == 100)
        #expect(sent.map { $0.message.flags.contains(.truncated) } == [true, true, false])
    }

    @Test func anotherHostsQuestionStandsForOurs() {
        var net = Simulation(hosts: 1)
        net.hosts[0].querier.start(asking: [Simulation.browsing], now: net.now)
        net.run(for: 14)
        #expect(net.inject(question(Simulation.browsing), wait: 10).isEmpty)
    }

    @Test func aQuestionInOneFamilyDoesNotStandForOursInBoth() {
        for (sources, count) in [(["10.0.9.9"], 1), (["10.0.9.9", "fe80::9"], 0)] {
            var net = Simulation(hosts: 1)
            let addresses = net.hosts[0].links[0].addresses + [.init(ip("fe80::1"), prefixLength: 64)]
            net.setLinks([Link(index: 1, addresses: addresses)], of: 0)
            net.hosts[0].querier.start(asking: [Simulation.browsing], now: net.now)
            net.run(for: 14)
            for source in sources { _ = net.inject(question(Simulation.browsing), from: source, wait: 0) }
            net.run(for: 10)
            #expect(net.log.count == count)
        }
    }

    @Test func aNewcomerAsksAtOnceForUnicastAndBelievesItForTwoSeconds() throws {
        var net = Simulation(hosts: 1)
        func isBelieved(_ text: String) throws -> Bool {
            let from = FerrySocketAddress(ip("10.0.9.9"), port: 5353)
            let arrival = try #require(
                Arrival(address(text).bytes, on: net.hosts[0].links[0], from: from, to: ip("10.0.1.1")))
            net.hosts[0].querier.receive(arrival, now: net.now)
            return net.hosts[0].querier.cache[host].keys.contains { $0.content == .address(ip(text)) }
        }
        net.hosts[0].querier.askForUnicast(now: net.now)
        #expect(try !isBelieved("10.0.0.1"))
        net.hosts[0].querier.start(asking: [Simulation.browsing], now: net.now)
        net.run(for: 1.9)
        #expect(net.log.map(\.time) == [0, 1])
        #expect(net.log.flatMap(\.message.questions).map(\.wantsUnicast) == [true, false])
        #expect(try isBelieved("10.0.0.2"))
        net.run(for: 0.2)
        #expect(try !isBelieved("10.0.0.3"))
    }

    @Test func whatOthersAskForTwiceInVainIsDropped() {
        func survives(_ query: DNSMessage, from source: String = "10.0.9.9", gap: Double = 1, isAnswered: Bool = false)
            -> Bool
        {
            var net = Simulation(hosts: 1)
            _ = net.inject(address("10.0.0.7"), wait: 5)
            for pause in [gap, 0] { _ = net.inject(query, from: source, wait: pause) }
            #expect(net.inject(isAnswered ? address("10.0.0.7") : DNSMessage(), wait: 10.2).isEmpty)
            return !net.hosts[0].querier.cache[host].isEmpty
        }
        #expect(!survives(question(host)))
        #expect(survives(question(host), isAnswered: true))
        #expect(survives(question(host), gap: 0.01))
        #expect(survives(question(host), gap: 11))
        // Its owner may lack the other family, and our own questions have their own rules.
        for source in ["fe80::9", "10.0.1.1"] { #expect(survives(question(host), from: source)) }
        #expect(survives(DNSMessage(questions: [DNSQuestion(key: host, wantsUnicast: true)])))
        #expect(survives(DNSMessage(questions: [DNSQuestion(key: host)], answers: address("10.0.0.7").answers)))
    }

    @Test func aServiceWhoseAnswersWereOnlyLostIsAskedForAndKept() {
        var net = Simulation(hosts: 2)
        net.publish("A", on: 1)
        net.hosts[0].querier.start(asking: [Simulation.browsing], now: net.now)
        net.run(for: 300)
        net.hosts[1].isPlugged = false
        for _ in 0..<2 { _ = net.inject(question(Simulation.browsing), wait: 1) }
        net.hosts[1].isPlugged = true
        #expect(net.inject(DNSMessage(), wait: 20).map(\.host) == [0, 1])
        #expect(net.hosts[0].querier.cache[Simulation.browsing].count == 1)
    }

    @Test(arguments: [false, true]) func aVanishedHostGoesInTwoMinutesOrSoonerIfDoubted(isDoubted: Bool) {
        var net = Simulation(hosts: 2)
        let key = DNSKey(dns("a._demo._tcp.local"), .srv)
        net.publish("A", on: 1)
        net.hosts[0].querier.start(asking: [key], now: net.now)
        net.run(for: 500)
        net.hosts[0].querier.doubt(key, now: net.now)
        net.run(for: 11)
        #expect(net.hosts[0].querier.cache[key].count == 1)
        net.hosts[1].isPlugged = false
        if isDoubted { net.hosts[0].querier.doubt(key, now: net.now) }
        net.run(for: isDoubted ? 10.2 : 120)
        #expect(net.hosts[0].querier.cache[key].isEmpty)
    }

    @Test func theCacheIsBoundedAndKeepsWhatIsWanted() {
        var cache = RecordCache(capacity: 20_000)
        for number in 0..<1000 {
            let noise = DNSRecord(name: dns("n\(number).local"), content: .text([0]), ttl: 4500)
            let records = number == 500 ? address("10.0.0.1").answers : [noise]
            cache.insert(records, on: Link.Side(link: 1, isIPv6: false), spread: 0, now: at(Double(number) / 200)) {
                $0 == host
            }
            #expect(cache.size <= 20_000)
        }
        #expect(cache[host].count == 1)
        cache.keep(links: [])
        #expect(cache.size == 0)
    }

    @Test func whatComesFromOffTheLinkOrTheWrongPortIsIgnored() {
        let link = Simulation(hosts: 1).hosts[0].links[0]
        func isHeard(_ message: DNSMessage, _ source: String, _ port: UInt16, direct: Bool = false) -> Bool {
            let from = FerrySocketAddress(ip(source), port: port)
            return Arrival(message.bytes, on: link, from: from, to: direct ? ip("10.0.1.1") : nil) != nil
        }
        let (answer, query) = (address("10.0.0.1"), DNSMessage(questions: [DNSQuestion(key: host)]))
        #expect(isHeard(answer, "192.0.2.1", 5353))
        #expect(!isHeard(answer, "10.0.0.2", 5354))
        #expect(!isHeard(answer, "192.0.2.1", 5353, direct: true))
        #expect(isHeard(query, "10.0.0.2", 999, direct: true))
        #expect(!isHeard(query, "192.0.2.1", 5353, direct: true))
        #expect(!isHeard(query, "192.0.2.1", 999))
    }
}
