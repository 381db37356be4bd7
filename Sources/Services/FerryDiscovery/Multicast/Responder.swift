import FerryCore

/// Claims names, defends them against other hosts and withdraws them (RFC 6762 8 to 10). It does no I/O.
struct Responder: Sendable {
    enum ID: Hashable, Sendable {
        case host(String)
        case service(Int)
    }

    enum Status: Equatable, Sendable {
        case probing
        case published(DNSName, host: DNSName)
        /// Withdrawn, or lost a name conflict when renaming is not allowed.
        case gone
    }

    /// Whether unicasts to port 5353 reach this process. If another program gets them, probes must not ask for
    /// unicast answers (RFC 6762 15.1).
    var receivesUnicast: Bool = true

    private var jitter: Jitter
    private var links: [Link] = []
    private var claims: [ID: Claim] = [:]
    private var owners: [DNSName: ID] = [:]
    private var answerers: [UInt32: Answerer] = [:]
    private var claimsDue: Uptime = .never
    private var probeStart = Uptime(nanoseconds: 0)
    private var conflicts: [Uptime] = []
    private var stormEnd = Uptime(nanoseconds: 0)
    private var acceptsUnicastUntil = Uptime(nanoseconds: 0)
    /// Goes up when a status may have changed.
    private(set) var version: Int = 0

    init(jitter: Jitter = Jitter()) { self.jitter = jitter }

    /// When to call `advance`.
    var deadline: Uptime { answerers.values.reduce(claimsDue) { min($0, $1.deadline) } }

    func status(of number: Int) -> Status {
        guard let claim = claims[.service(number)] else { return .gone }
        return claim.isAnnounced ? .published(claim.name, host: host(of: claim).name) : .probing
    }

    // MARK: Events

    mutating func publish(_ service: Claim.Service, named label: String, as number: Int, now: Uptime) {
        if claims[.host(service.host)] == nil { adopt(Claim(label: service.host), as: .host(service.host), now: now) }
        adopt(Claim(label: label, service: service), as: .service(number), now: now)
    }

    mutating func update(_ number: Int, text: [UInt8], now: Uptime) {
        let id: ID = .service(number)
        guard var claim = claims[id], let old = claim.service?.text, old != text else { return }
        claim.retire([.text(old)], now: now)
        claim.service?.text = text
        // At most ten updates a minute (RFC 6762 8.4). An announcement that is still pending includes this change.
        claim.updates.removeAll { now - $0 >= .seconds(60) }
        if claim.updates.last.map({ $0 <= now }) ?? true {
            let earliest: Uptime? = claim.updates.last?.after(.seconds(claim.updates.count < 5 ? 1 : 12))
            claim.updates.append(max(now, earliest ?? now))
        }
        claims[id] = claim
        announce(id, on: links, at: claim.updates.last ?? now)
    }

    mutating func withdraw(_ number: Int, now: Uptime) {
        guard let claim = claims.removeValue(forKey: .service(number)), let service = claim.service else { return }
        owners[claim.name] = nil
        version += 1
        for link in links { answerers[link.index]?.remove(.service(number), sayingGoodbye: { _ in true }, now: now) }
        guard !claims.values.contains(where: { $0.service?.host == service.host }),
            let host = claims.removeValue(forKey: .host(service.host))
        else { return }
        owners[host.name] = nil
        // Send no goodbye for the host: its addresses are still valid, and another process may publish them too.
        for link in links { answerers[link.index]?.remove(.host(service.host), now: now) }
    }

    mutating func setLinks(_ new: [Link], now: Uptime) {
        let old: [Link] = links
        links = new
        answerers = answerers.filter { index, _ in new.contains { $0.index == index } }
        for (id, var claim) in claims {
            if claim.service == nil {
                claim.retire(old.flatMap { claim.records(on: $0, host: claim.name) }.map(\.content), now: now)
            }
            claim.progress = claim.progress.filter { answerers[$0.key] != nil }
            claims[id] = claim
        }
        for link in new where !old.contains(link) {
            let before: Link? = old.first { $0.index == link.index }
            let seed = UInt64(jitter.number(in: 0...1_000_000))
            answerers[link.index, default: Answerer(link: link, jitter: Jitter(seed: seed))].link = link
            for (id, claim) in claims {
                if before?.families.isSuperset(of: link.families) != true {
                    probe(id, on: [link], at: nextProbeStart(now: now))
                } else if claim.service == nil {
                    announce(id, on: [link], at: now, isAfterMove: true)
                }
            }
        }
    }

    /// Probes for every name again, because they were not defended during sleep (RFC 6762 8).
    mutating func wake(now: Uptime) {
        for id in claims.keys { probe(id, on: links, at: nextProbeStart(now: now)) }
    }

    /// Returns the messages to send immediately. `advance` returns the rest.
    mutating func receive(_ arrival: Arrival, now: Uptime) -> [Departure] {
        guard !claims.isEmpty else { return [] }
        if arrival.message.flags.contains(.response) {
            // A unicast answer counts only if a recent probe asked for one (RFC 6762 6).
            guard !arrival.isPlain || now < acceptsUnicastUntil else { return [] }
            for record in arrival.message.records { check(record, on: arrival.link, now: now) }
        } else if arrival.source.port == Link.port {
            for (name, records) in Dictionary(grouping: arrival.message.authorities, by: \.name) {
                breakTie(for: name, with: records, on: arrival.link, now: now)
            }
        }
        return answerers[arrival.link.index]?.receive(arrival, now: now) ?? []
    }

    mutating func advance(to now: Uptime) -> [Departure] {
        var departures: [Departure] = []
        if claimsDue <= now {
            claimsDue = .never
            // Hosts go first, because a service waits for its host's claim.
            let order: [ID] =
                claims.filter { $1.service == nil }.map(\.key) + claims.filter { $1.service != nil }.map(\.key)
            for link in links {
                var probes = Packer(size: link.packetSize)
                for id in order { step(id, on: link, probes: &probes, now: now) }
                departures += probes.messages.map { Departure(message: $0, link: link.index) }
            }
        }
        return departures + links.flatMap { answerers[$0.index]?.advance(to: now) ?? [] }
    }

    // MARK: Probing and announcing

    private func host(of claim: Claim) -> Claim { claim.service.flatMap { claims[.host($0.host)] } ?? claim }

    private func records(of claim: Claim, on link: Link) -> [DNSRecord] {
        claim.records(on: link, host: host(of: claim).name)
    }

    /// Claims that are made together share their packets.
    private mutating func nextProbeStart(now: Uptime) -> Uptime {
        if probeStart <= now { probeStart = now.after(jitter.milliseconds(1...250)) }
        return probeStart
    }

    private mutating func adopt(_ wanted: Claim, as id: ID, delay: Duration = .zero, now: Uptime) {
        var claim: Claim = wanted
        version += 1
        while owners[claim.name] != nil {
            guard claim.service?.allowsRenaming != false else { return }
            claim.rename()
        }
        (claims[id], owners[claim.name]) = (claim, id)
        probe(id, on: links, at: nextProbeStart(now: now).after(delay))
    }

    private mutating func probe(_ id: ID, on links: [Link], at time: Uptime) {
        for link in links {
            claims[id]?.progress[link.index] = Claim.Progress(due: time)
            answerers[link.index]?.suspend(id)
        }
        claimsDue = min(claimsDue, time)
    }

    /// Gives the claim's present records to the links where it is held, and starts to announce them.
    private mutating func announce(_ id: ID, on links: [Link], at time: Uptime, isAfterMove: Bool = false) {
        guard let claim = claims[id] else { return }
        for link in links where claim.progress[link.index]?.isHeld == true {
            claims[id]?.progress[link.index] = Claim.Progress(due: time, steps: Claim.Progress.probes, isHeld: true)
            let all: [DNSRecord] = records(of: claim, on: link) + claim.pointers
            answerers[link.index]?.set(all, of: id, sayingGoodbye: isAfterMove, now: time)
        }
        claimsDue = min(claimsDue, time)
    }

    private mutating func step(_ id: ID, on link: Link, probes: inout Packer, now: Uptime) {
        guard let claim = claims[id], var progress = claim.progress[link.index] else { return }
        defer {
            claims[id]?.progress[link.index] = progress
            claimsDue = min(claimsDue, progress.due)
        }
        guard progress.due <= now else { return }
        let own: [DNSRecord] = records(of: claim, on: link)
        if progress.steps < Claim.Progress.probes {
            // A unicast answer lets the owner defend its name at once (RFC 6762 8.1). The last probe asks for a
            // multicast one, as mDNSResponder's does, since many firewalls let in only the group.
            let wantsUnicast: Bool = receivesUnicast && progress.steps < Claim.Progress.probes - 1
            if wantsUnicast { acceptsUnicastUntil = now.after(.seconds(2)) }
            let question = DNSQuestion(key: DNSKey(claim.name, .any), wantsUnicast: wantsUnicast)
            probes.add(DNSMessage(questions: [question], authorities: own.map { $0.with(ttl: $0.ttl) }))
        } else if claim.service != nil, let host = host(of: claim).progress[link.index], !host.isHeld {
            progress.due = host.due
            return
        } else {
            if !progress.isHeld {
                answerers[link.index]?.set(own + claim.pointers, of: id, sayingGoodbye: claim.service == nil, now: now)
                progress.isHeld = true
                version = version + 1
                claims[id]?.isAnnounced = true
            }
            answerers[link.index]?.announce(id, now: now)
        }
        progress.due = now.after(Claim.Progress.pauses[progress.steps])
        progress.steps = progress.steps + 1
    }

    // MARK: Conflicts

    /// A reflector, or a second interface on one link, can echo records that we sent on any link (RFC 6762 14).
    private func isOurs(_ record: DNSRecord, _ claim: Claim, now: Uptime) -> Bool {
        claim.former[record.content].map { $0 > now } == true
            || links.contains { records(of: claim, on: $0).contains(record) }
    }

    private mutating func check(_ record: DNSRecord, on link: Link, now: Uptime) {
        guard record.ttl > 0, record.content.type != .nsec, let id = owners[record.name], var claim = claims[id],
            let progress = claim.progress[link.index], progress.steps > 0, !isOurs(record, claim, now: now)
        else { return }
        if progress.isHeld, !records(of: claim, on: link).contains(where: { $0.key == record.key }) { return }

        conflicts = conflicts.suffix(14) + [now]
        let isStorm: Bool = now < stormEnd || (conflicts.count == 15 && now - conflicts[0] <= .seconds(10))
        if isStorm { stormEnd = now.after(.seconds(10)) }
        let delay: Duration = .seconds(isStorm ? 5 : 0)
        guard !progress.isHeld else { return probe(id, on: [link], at: nextProbeStart(now: now).after(delay)) }

        // The PTR records for the name now belong to the winner, so a goodbye for them would remove its service.
        for each in links {
            let isLost: Bool = each.index == link.index
            answerers[each.index]?.remove(id, sayingGoodbye: { $0.isUnique && !isLost }, now: now)
        }
        if case .service(let number) = id, claim.service?.allowsRenaming == false { return withdraw(number, now: now) }
        for (other, user) in claims where claim.service == nil && user.service?.host == claim.label {
            let old: [DNSRecord] = records(of: user, on: link)
            claims[other]?.retire(old.map(\.content), now: now)
            probe(other, on: links, at: nextProbeStart(now: now).after(delay))
        }
        owners[claim.name] = nil
        claim.rename()
        adopt(claim, as: id, delay: delay, now: now)
    }

    /// When two hosts probe for one name, the one whose records sort earlier waits a second (RFC 6762 8.2).
    private mutating func breakTie(for name: DNSName, with theirs: [DNSRecord], on link: Link, now: Uptime) {
        guard let id = owners[name], let claim = claims[id], claim.progress[link.index]?.isHeld == false,
            !theirs.allSatisfy({ isOurs($0, claim, now: now) })
        else { return }
        func sorted(_ records: [DNSRecord]) -> [[UInt8]] {
            records.map { $0.content.type.code.networkBytes + $0.content.bytes }
                .sorted { $0.lexicographicallyPrecedes($1) }
        }
        let ours: [[UInt8]] = sorted(records(of: claim, on: link))
        if ours.lexicographicallyPrecedes(sorted(theirs), by: { $0.lexicographicallyPrecedes($1) }) {
            probe(id, on: [link], at: now.after(.seconds(1)))
        }
    }
}
