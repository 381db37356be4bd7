/// The host and port that a service's SRV records lead to.
struct ServiceTarget {
    let host: DNSName
    let port: UInt16

    /// Picks from the targets with the lowest priority: by weight, with `lot` as the random number, or the first if
    /// there are no weights (RFC 6763 5).
    init?(among contents: [DNSRecord.Content], lot: UInt32) {
        let all: [(host: DNSName, port: UInt16, priority: UInt16, weight: Int)] = contents.compactMap {
            guard case .service(let host, let port, let priority, let weight) = $0 else { return nil }
            return (host, port, priority, Int(weight))
        }
        guard var chosen = all.min(by: { $0.priority < $1.priority }) else { return nil }
        // Sort, so that the choice does not depend on the order in which records arrived.
        let weighted: [(host: DNSName, port: UInt16, priority: UInt16, weight: Int)] =
            all.filter { $0.priority == chosen.priority && $0.weight > 0 }
            .sorted { ($0.port, $0.host.description) < ($1.port, $1.host.description) }
        var rest: Int = Int(lot) % max(1, weighted.reduce(0) { $0 + $1.weight })
        for target in weighted where rest >= 0 {
            chosen = target
            rest = rest - target.weight
        }
        host = chosen.host
        port = chosen.port
    }
}
