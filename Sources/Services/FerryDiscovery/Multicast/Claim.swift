import FerryCore
import FerryReachability

/// A name that the responder holds or is probing for, with its progress on each link.
struct Claim: Sendable {
    struct Service: Sendable {
        /// Such as `_http._tcp.local`.
        var type: DNSName
        var subtypes: [DNSName] = []
        /// The label that is wanted for its host.
        var host: String
        var port: UInt16
        var text: [UInt8] = [0]
        var allowsRenaming: Bool = true
    }

    /// Three probes, then three announcements (RFC 6762 8.1 and 8.3).
    struct Progress: Sendable {
        static let probes: Int = 3
        /// The delay after each step.
        static let pauses: [Duration?] =
            Array(repeating: .milliseconds(250), count: probes) + [.seconds(1), .seconds(2), nil]

        var due: Uptime
        var steps: Int = 0
        /// Whether it has won its name, and so answers for it.
        var isHeld: Bool = false
    }

    /// The label that was asked for.
    let label: String
    /// Nil for a host.
    var service: Service?
    var name: DNSName
    var progress: [UInt32: Progress] = [:]
    /// Whether other hosts may have cached its records under this name.
    var isAnnounced: Bool = false
    /// Its recent records that have since been replaced or removed. An echo of one is not a conflict.
    var former: [DNSRecord.Content: Uptime] = [:]
    /// When its recent changes were, or will be, announced.
    var updates: [Uptime] = []
    private var attempt: Int = 1

    /// `label` has 1 to 63 bytes.
    init(label: String, service: Service? = nil) {
        self.label = label
        self.service = service
        name = (service?.type ?? .local).prepending(label) ?? .local
    }

    /// Renames to "Name (2)" or "host-2", truncated at a character boundary to fit. "Name (2)" becomes "Name (3)".
    mutating func rename() {
        attempt += 1
        var (stem, number): (String, Int) = (label, attempt)
        if service != nil, label.hasSuffix(")"), let mark = label.ranges(of: " (").last,
            let taken = UInt8(label[mark.upperBound...].dropLast())
        {
            stem = String(label[..<mark.lowerBound])
            number = Int(taken) + attempt - 1
        }
        let suffix: String = service == nil ? "-\(number)" : " (\(number))"
        while stem.utf8.count + suffix.utf8.count > 63 { stem.removeLast() }
        name = name.parent.prepending(stem + suffix) ?? name
        isAnnounced = false
    }

    mutating func retire(_ contents: [DNSRecord.Content], now: Uptime) {
        former = former.filter { $0.value > now }
        for content in contents { former[content] = now.after(.seconds(5)) }
    }

    /// The records for its name. The TTL is 2 minutes for those that contain a host name, and 75 minutes for the rest
    /// (RFC 6762 10).
    func records(on link: Link, host: DNSName) -> [DNSRecord] {
        guard let service else {
            return link.addresses.compactMap { FerryIPAddress(bytes: $0.address.bytes) }
                .map { DNSRecord(name: name, content: .address($0), ttl: 120, isUnique: true) }
        }
        return [
            DNSRecord(name: name, content: .service(host: host, port: service.port), ttl: 120, isUnique: true),
            DNSRecord(name: name, content: .text(service.text), ttl: 4500, isUnique: true),
        ]
    }

    /// The shared records that lead to it, from its type and subtypes, and from the list of types.
    var pointers: [DNSRecord] {
        guard let service else { return [] }
        return ([service.type] + service.subtypes).map { DNSRecord(name: $0, content: .pointer(name), ttl: 4500) }
            + [DNSName.local.serviceTypes].compactMap { list in
                list.map { DNSRecord(name: $0, content: .pointer(service.type), ttl: 4500) }
            }
    }
}

extension DNSName {
    /// The name that lists this domain's service types (RFC 6763 9).
    var serviceTypes: DNSName? { prepending("_services", "_dns-sd", "_udp") }
}
