import FerryCore
import FerrySockets

/// Computes a value from DNS records, and recomputes it when they change. The records that it reads are queried for as
/// long as it reads them.
@LoopActor
final class Watch {
    /// A fixed random number for choosing among a service's targets, so that browsing reports no spurious changes.
    let lot: UInt32 = .random(in: .min ... .max)

    private let engine: DiscoveryEngine = .shared
    private var subscribed: Set<Lookup> = []
    private var read: Set<Lookup> = []
    private var change = Promise<Void>()

    nonisolated init() {}

    func evaluate<Value>(_ body: @LoopActor (Watch) throws -> Value) rethrows -> Value {
        read = []
        change = Promise()
        defer {
            engine.subscribe(self, to: read.subtracting(subscribed), from: subscribed.subtracting(read))
            subscribed = read
        }
        return try body(self)
    }

    /// Waits until something that the last evaluation read has changed, or the time is up.
    func waitForChange(until deadline: Uptime = .never) async throws { try await change.value(until: deadline) }

    func noteChange() { change.settle(.success(())) }

    func close() { evaluate { _ in } }

    /// Evaluates `body` until it gives a value. Nil if the time runs out first.
    static func first<Value: Sendable>(
        within timeout: Duration, _ body: @LoopActor (Watch) throws -> Value?
    ) async throws -> Value? {
        let (watch, deadline): (Watch, Uptime) = (Watch(), Uptime.now.after(timeout))
        defer { watch.close() }
        while true {
            if let value = try watch.evaluate(body) { return value }
            guard Uptime.now < deadline else { return nil }
            try await watch.waitForChange(until: deadline)
        }
    }

    // MARK: Reading

    /// The records in order of preference: by link, then newest first. A link-local address is scoped to its link.
    ///
    /// Multicast is used for names in `local`, and for any name if `onLink` is set.
    func records(_ name: DNSName?, _ type: DNSType, onLink: Bool = false) -> [DNSRecord.Content] {
        guard let name else { return [] }
        let key = DNSKey(name, type)
        let lookup = Lookup(key: key, isMulticast: onLink || name.isLocal)
        read.insert(lookup)
        guard lookup.isMulticast else { return engine.unicast.answer(to: key).flatMap { try? $0.get() } ?? [] }
        return engine.querier.cache[key].sorted { ($0.key.link, $1.value.serial) < ($1.key.link, $0.value.serial) }
            .map { place, _ in
                guard case .address(let address) = place.content else { return place.content }
                return .address(address.scoped(to: place.link))
            }
    }

    func pointers(_ name: DNSName?) -> [DNSName] {
        records(name, .ptr).compactMap { if case .pointer(let target) = $0 { target } else { nil } }
    }

    /// Routable addresses before link-local ones, and within each IPv6 first, in a steady order.
    func addresses(of host: DNSName, onLink: Bool = false) -> [FerryIPAddress] {
        var names: [DNSName] = [host]
        // A name server follows CNAMEs itself. A multicast CNAME that points outside `local` is not trusted.
        while names.count < 8, let name = names.last, name.isLocal,
            case .alias(let target) = records(name, .cname).first, target.isLocal
        {
            names.append(target)
        }
        let found: [FerryIPAddress] = names.flatMap {
            records($0, .aaaa, onLink: onLink) + records($0, .a, onLink: onLink)
        }.compactMap {
            if case .address(let address) = $0 { address } else { nil }
        }
        func rank(_ address: FerryIPAddress) -> [UInt32] {
            [address.isLinkLocal ? 1 : 0, address.isIPv6 ? 0 : 1, address.scope] + address.bytes.map(UInt32.init)
        }
        return Set(found).sorted { rank($0).lexicographicallyPrecedes(rank($1)) }
    }

    /// Whether enough time has passed for an answer to arrive.
    func hasWaited(for key: DNSKey) -> Bool {
        key.name.isLocal ? engine.querier.hasWaited(for: key) : engine.unicast.answer(to: key) != nil
    }

    /// Throws if the name servers have never answered this question.
    func checkServers(for key: DNSKey) throws { _ = try engine.unicast.answer(to: key)?.get() }
}
