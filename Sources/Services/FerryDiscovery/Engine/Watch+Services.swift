import FerryCore

/// Interprets records as DNS-SD services (RFC 6763).
extension Watch {
    /// Any host on the link can advertise a domain, and each domain costs queries to the name servers.
    private static let mostDomains: Int = 32

    /// Nil until the service has a host with an address, and either has a TXT record or has waited a second for one.
    func service(_ id: FerryService.ID) -> FerryService? {
        let texts: [DNSRecord.Content] = records(id.fullName, .txt)
        // A host of "." says that there is no such service.
        guard let target = ServiceTarget(among: records(id.fullName, .srv), lot: lot), !target.host.wire.isEmpty else {
            return nil
        }
        let (found, isHostResolvable): ([FerryIPAddress], Bool) = addresses(of: target.host, for: id)
        guard !found.isEmpty, !texts.isEmpty || hasWaited(for: DNSKey(id.fullName, .txt)) else { return nil }
        return FerryService(
            id: id, host: target.host.description, port: target.port, addresses: found,
            txt: FerryTXTRecord(wire: texts.first?.bytes ?? []), isHostResolvable: isHostResolvable)
    }

    /// A device on the link may name its host without "local", and give the addresses under either name.
    ///
    /// Multicast records for a name outside `local` are used only for a service that was itself found by multicast.
    /// They never answer a direct lookup of that name.
    private func addresses(of host: DNSName, for id: FerryService.ID) -> ([FerryIPAddress], isHostResolvable: Bool) {
        guard id.fullName.isLocal, !host.isLocal else { return (addresses(of: host), true) }
        for name in [host, host.appending(.local)].compactMap({ $0 }) {
            let found: [FerryIPAddress] = addresses(of: name, onLink: true)
            if !found.isEmpty { return (found, false) }
        }
        if let literal = FerryIPAddress(host.description) { return ([literal], false) }
        return (addresses(of: host), true)
    }

    func services(_ type: FerryServiceType, in domain: DNSName?) throws -> [FerryService.ID: FerryService] {
        var services: [FerryService.ID: FerryService] = [:]
        for name in try pointers(in: domain, at: { type.browsingName.appending($0) }) {
            guard let id = FerryService.ID(name), id.type.base == type.base else { continue }
            services[id] = service(id)
        }
        return services
    }

    func types(in domain: DNSName?) throws -> Set<FerryServiceType> {
        Set(try pointers(in: domain, at: { $0.serviceTypes }).compactMap { FerryServiceType.split($0)?.type })
    }

    /// `local`, and those that the link, the search domains and the subnets recommend (RFC 6763 11).
    func domains(forRegistration: Bool) -> Set<DNSName> {
        let subnets: [DNSName] = DiscoveryEngine.shared.links.flatMap(\.subnetDomains)
        let sources: [DNSName] = [.local] + DiscoveryEngine.shared.unicast.searchDomains + subnets
        let found: [DNSName] = sources.flatMap { source in
            (forRegistration ? ["r", "dr"] : ["b", "db", "lb"]).flatMap {
                pointers(source.prepending($0, "_dns-sd", "_udp"))
            }
        }
        let kept: [DNSName] = Set(found).filter { !$0.wire.isEmpty }.sorted {
            $0.wire.lexicographicallyPrecedes($1.wire)
        }
        return Set([.local] + kept.prefix(Self.mostDomains))
    }

    /// In one domain, or with nil in all that can be browsed.
    private func pointers(in domain: DNSName?, at name: (DNSName) -> DNSName?) throws -> [DNSName] {
        guard let domain else { return domains(forRegistration: false).flatMap { pointers(name($0)) } }
        if let name = name(domain) { try checkServers(for: DNSKey(name, .ptr)) }
        return pointers(name(domain))
    }
}
