import FerryCore
import FerrySockets
import Testing

@testable import FerryDiscovery

@Suite struct QuerierTests {
    let host = DNSKey(dns("h.local"), .a)

    func address(_ text: String, ttl: UInt32 = 100) -> DNSMessage {
        let record = DNSRecord(name: host.name, content: .address(ip(text)), ttl: ttl, isUnique: true)
        return DNSMessage(flags: .answer, answers: [record])
    }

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
        #expect(net.inject(DNSMessage(questions: [DNSQuestion(key: Simulation.browsing)]), wait: 10).isEmpty)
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
            cache.insert(records, link: 1, spread: 0, now: at(Double(number) / 200)) { $0 == host }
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
        #expect(!isHeard(answer, "10.0.0.2", 5353, direct: true))
        #expect(isHeard(query, "10.0.0.2", 999, direct: true))
        #expect(!isHeard(query, "192.0.2.1", 5353, direct: true))
        #expect(!isHeard(query, "192.0.2.1", 999))
    }
}
