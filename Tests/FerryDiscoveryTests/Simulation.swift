import FerryCore
import FerryReachability
import FerrySockets

@testable import FerryDiscovery

func dns(_ text: String) -> DNSName { DNSName(text) ?? .local }
func ip(_ text: String) -> FerryIPAddress { FerryIPAddress(text) ?? .unspecified(isIPv6: false) }
func at(_ seconds: Double) -> Uptime { Uptime(nanoseconds: Int64((1000 + seconds) * 1e9)) }

/// Queriers and responders on one wire, in made-up time. Each hears all packets on all its links, its own too.
struct Simulation {
    struct Host {
        var links: [Link]
        var querier: Querier
        var responder: Responder
        var isPlugged = true
    }

    struct Sent {
        let time: Double
        let host: Int
        let departure: Departure

        var message: DNSMessage { departure.message }
    }

    static let type = dns("_demo._tcp.local")
    static let browsing = DNSKey(type, .ptr)

    var hosts: [Host]
    var now = at(0)
    var log: [Sent] = []

    init(hosts count: Int, links: UInt32 = 1, seed: UInt64 = 0) {
        hosts = (0..<count).map { number in
            Host(
                links: (1...links).map {
                    Link(index: $0, addresses: [.init(ip("10.0.\($0).\(number + 1)"), prefixLength: 16)])
                }, querier: Querier(jitter: Jitter(seed: seed * 10 + UInt64(number))),
                responder: Responder(jitter: Jitter(seed: seed * 10 + UInt64(number))))
        }
        for number in hosts.indices { setLinks(hosts[number].links, of: number) }
    }

    mutating func setLinks(_ links: [Link], of host: Int) {
        hosts[host].links = links
        hosts[host].querier.setLinks(links, now: now)
        hosts[host].responder.setLinks(links, now: now)
    }

    mutating func publish(
        _ name: String, on host: Int, as number: Int = 1, hostName: String? = nil, renames: Bool = true
    ) {
        let service = Claim.Service(type: Self.type, host: hostName ?? "h\(host)", port: 80, allowsRenaming: renames)
        hosts[host].responder.publish(service, named: name, as: number, now: now)
    }

    /// Such as "Name on host".
    func status(_ host: Int, _ number: Int = 1) -> String {
        let status = hosts[host].responder.status(of: number)
        guard case .published(let name, let host) = status else { return "\(status)" }
        return [name, host].map { String(decoding: $0.firstLabel, as: UTF8.self) }.joined(separator: " on ")
    }

    mutating func run(for seconds: Double) {
        let end = now.after(.seconds(seconds))
        while let next = hosts.map({ min($0.querier.deadline, $0.responder.deadline) }).min(), next <= end {
            now = max(now, next)
            for host in hosts.indices {
                send(hosts[host].querier.advance(to: now) + hosts[host].responder.advance(to: now), from: host)
            }
        }
        now = end
    }

    /// Delivers a packet from outside, and returns what the hosts say in the next while.
    mutating func inject(
        _ message: DNSMessage, from source: String = "10.0.9.9", port: UInt16 = 5353, wait: Double = 0.2
    ) -> [Sent] {
        log = []
        deliver(message, from: FerrySocketAddress(ip(source), port: port))
        run(for: wait)
        return log
    }

    private mutating func send(_ departures: [Departure], from host: Int) {
        for departure in departures where hosts[host].isPlugged {
            log.append(Sent(time: (now - at(0)) / .seconds(1), host: host, departure: departure))
            guard departure.destination == nil else { continue }
            deliver(departure.message, from: FerrySocketAddress(ip("10.0.\(departure.link).\(host + 1)"), port: 5353))
        }
    }

    private mutating func deliver(_ message: DNSMessage, from source: FerrySocketAddress) {
        let bytes = message.bytes
        for host in hosts.indices where hosts[host].isPlugged {
            for arrival in hosts[host].links.compactMap({ Arrival(bytes, on: $0, from: source) }) {
                hosts[host].querier.receive(arrival, now: now)
                send(hosts[host].responder.receive(arrival, now: now), from: host)
            }
        }
    }
}
