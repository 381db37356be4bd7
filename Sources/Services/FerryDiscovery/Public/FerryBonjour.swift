import FerryCore
import FerrySockets

/// Finds and publishes network services with multicast DNS and DNS-SD. It needs no daemon.
///
/// ```swift
/// for try await batch in FerryBonjour.browse(try FerryServiceType("_http._tcp")) {
///     for case .added(let service) in batch { print(service.id.name, service.addresses, service.port) }
/// }
/// ```
///
/// An operation in `local` throws `noMulticastInterface` if no interface is usable when it starts. After that, it
/// adapts as interfaces come and go.
///
/// Timing and rate limits:
///
/// - Queries repeat after 1, 2, 4… seconds, up to an hour, and list the known answers. A query for a unique record
///   stops when answered, and resumes at 80% of the record's TTL.
/// - After the machine wakes from sleep, Ferry repeats every probe, announcement and query. Cached records that are not
///   confirmed expire after 10 s.
/// - A record is multicast at most once a second per link, or four times a second to defend a name. After 15 conflicts
///   in 10 s, probing slows to one round every 5 s.
/// - Legacy DNS clients get at most 200 unicast replies a second per link, and only at addresses on that link.
///   Malformed queries are dropped.
/// - If no other program receives unicast on port 5353, Ferry does: for 3 s after it starts or gains a link, and while
///   it publishes. The first two of its three probes, and the queries in its first second on a link, then ask for
///   unicast answers. Those are accepted for 2 s, and only from that link's subnets.
/// - The sockets close 30 s after their last use.
///
/// Ferry differs from RFC 6762 in these sections:
///
/// - 5.2: It delays a first query by 20 to 120 ms only when a link comes up, because only then do many hosts query at
///   once.
/// - 5.4: It sends unicast answers without delay, because they wake no other host and cannot be aggregated.
/// - 8.1: Like mDNSResponder, it requests a multicast answer in the last probe. Otherwise a firewall that admits only
///   multicast would hide a conflict.
/// - 10.5: It queries twice itself before dropping a record that other hosts got no answer for. Otherwise two lost
///   packets could hide a service for an hour.
public enum FerryBonjour {
    /// The services of a type or subtype, resolved and kept up to date.
    ///
    /// With no `domain` it looks in all of ``browsingDomains()``.
    ///
    /// A service is removed:
    ///
    /// - One second after its goodbye packet.
    /// - At once when its last interface goes down.
    /// - After the TTL of its SRV or address record, usually 120 s, if its host disappears.
    /// - After 10 s if it stays silent when queried after a failed `connect(to:)`, or when other hosts query it twice.
    ///
    /// Browsing and resolving tolerate devices that break the rules:
    ///
    /// - A type may be any two labels that start with underscores, such as `_a_b._tcp` or `_x._sctp`.
    /// - A name that has control characters, is split at dots or has a subtype appended gets a clean display name. A
    ///   service whose name is not in NFC, or has a subtype appended, can be reached only by the `id` from browsing.
    /// - A host name without `.local` is tried by mDNS with and without `.local`, and then treated as an IP address or
    ///   looked up in DNS.
    /// - The intact records of a malformed or truncated response are used. Forward compression pointers, and answers in
    ///   the authority section, are accepted.
    public static func browse(_ type: FerryServiceType, in domain: String? = nil) -> FerryDiscoveryChanges<FerryService>
    {
        FerryDiscoveryChanges(domain: domain) { watch in
            try watch.services(type, in: domain.map(DNSName.init(domain:))).values.keyed(by: \.id.fullName)
        }
    }

    /// The service types that are advertised on the network.
    ///
    /// If a device lists a subtype as a type, the parent type is reported.
    public static func types(in domain: String? = nil) -> FerryDiscoveryChanges<FerryServiceType> {
        FerryDiscoveryChanges(domain: domain) { try $0.types(in: domain.map(DNSName.init(domain:))).keyed(by: \.base) }
    }

    /// `local`, and the unicast domains that the network recommends for browsing.
    ///
    /// Ferry queries `b`, `db` and `lb._dns-sd._udp` by multicast, and at the name servers in `/etc/resolv.conf` under
    /// each search domain and subnet. Unicast queries use the C library's resolver, so options such as `timeout`,
    /// `attempts` and `use-vc` apply. They repeat when the answer expires (after 5 s to an hour), and a second after
    /// the machine's subnets change.
    public static func browsingDomains() -> FerryDiscoveryChanges<String> { domains(forRegistration: false) }

    /// `local`, and the unicast domains that the network recommends for registering. Ferry publishes only in `local`.
    public static func registrationDomains() -> FerryDiscoveryChanges<String> { domains(forRegistration: true) }

    /// Finds one service's host, port, addresses and TXT record. Throws `serviceNotFound` after `timeout`.
    ///
    /// If there are several SRV records, each resolve, connect or browse picks one by weight from those with the lowest
    /// priority. The others are not tried if it fails.
    public static func resolve(_ id: FerryService.ID, timeout: Duration = .seconds(5)) async throws -> FerryService {
        try await DiscoveryEngine.shared.prepare(for: id.fullName)
        let service: FerryService? = try await Watch.first(within: timeout) { watch in
            try watch.checkServers(for: DNSKey(id.fullName, .srv))
            return watch.service(id) ?? id.splitAtDots.flatMap { watch.service($0) }
        }
        guard let service else {
            throw FerryError(.serviceNotFound, "\(id.description.quoted) was not found in \(timeout.spelledOut)")
        }
        return service
    }

    /// Resolves a TCP service and connects to whichever of its addresses answers first, all within `timeout`.
    ///
    /// If no address answers, Ferry queries the service again. Unless it replies within ten seconds, it is removed from
    /// all browse results.
    public static func connect(
        to id: FerryService.ID, timeout: Duration = .seconds(30)
    ) async throws -> FerrySocketStream {
        guard id.type.isTCP else {
            throw FerryError.invalid("service", id.description, "only a _tcp service accepts connections")
        }
        let start: Uptime = .now
        let service: FerryService = try await resolve(id, timeout: timeout)
        do {
            return try await FerrySocketStream.connect(
                to: service.addresses.map { FerrySocketAddress($0, port: service.port) },
                timeout: timeout - (Uptime.now - start))
        } catch let error as FerryError {
            await DiscoveryEngine.shared.doubt(DNSKey(service.id.fullName, .srv))
            throw error
        }
    }

    private static func domains(forRegistration: Bool) -> FerryDiscoveryChanges<String> {
        FerryDiscoveryChanges(domain: nil) {
            $0.domains(forRegistration: forRegistration).keyed { $0 }.mapValues { $0.description.lowercased() }
        }
    }
}

extension Sequence {
    fileprivate func keyed(by name: (Element) -> DNSName) -> [DNSName: Element] {
        Dictionary(map { (name($0), $0) }) { first, _ in first }
    }
}
