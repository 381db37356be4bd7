import FerryCore
import FerryReachability
import FerrySockets

/// Joins the querier and the responder to the sockets and the clock, for the whole process.
@LoopActor
final class DiscoveryEngine {
    nonisolated static let shared = DiscoveryEngine()

    /// How long it keeps listening after its last use, so that the next lookup can be answered from the cache.
    private static let linger: Duration = .seconds(30)

    private(set) var querier = Querier()
    private(set) var responder = Responder()
    private(set) lazy var unicast: UnicastQuerier = UnicastQuerier { [unowned self] in
        notify([Lookup(key: $0, isMulticast: false)])
    }
    private lazy var port: MulticastPort = MulticastPort { [unowned self] in receive($0) }
    private lazy var timer: LoopTimer = LoopTimer { DiscoveryEngine.shared.advance() }
    private lazy var idleTimer: LoopTimer = LoopTimer { DiscoveryEngine.shared.stopIfIdle() }
    private lazy var unicastTimer: LoopTimer = LoopTimer { DiscoveryEngine.shared.settleUnicast() }
    private var linkWatch: Task<Void, Never>?
    private var sleepWatcher: SleepWatcher?
    private var watches: [Lookup: [ObjectIdentifier: Watch]] = [:]
    private var publications: Set<Int> = []
    private var publicationCount: Int = 0
    private var statusObservers = Observers()
    private var notifiedVersion: Int = 0

    private nonisolated init() {}

    var links: [Link] { port.links }

    /// Opens the port, and throws if there is no link to open it on.
    func start() async throws {
        try EventLoop.shared.start()
        if links.isEmpty {
            let interfaces: [NetworkInterface] = try await NetworkWatcher.shared.interfaces()
            use(interfaces)
            if linkWatch == nil { linkWatch = Task { await follow(interfaces) } }
        }
        // Without it, a conflict that arose during a sleep is still found when the other host next answers.
        if sleepWatcher == nil { sleepWatcher = try? SleepWatcher { DiscoveryEngine.shared.wake() } }
        idleTimer.schedule(at: Uptime.now.after(Self.linger))
        guard links.isEmpty else { return }
        throw port.failure
            ?? FerryError(.noMulticastInterface, "No multicast-capable interface is up and has an address")
    }

    // MARK: Questions

    func subscribe(_ watch: Watch, to added: Set<Lookup>, from dropped: Set<Lookup>) {
        guard !added.isEmpty || !dropped.isEmpty else { return }
        let new: [Lookup] = added.filter { watches[$0] == nil }
        for lookup in added { watches[lookup, default: [:]][ObjectIdentifier(watch)] = watch }
        for lookup in dropped { watches[lookup]?[ObjectIdentifier(watch)] = nil }
        let old: [Lookup] = dropped.filter { watches[$0]?.isEmpty == true }
        for lookup in old { watches[lookup] = nil }
        querier.start(asking: new.filter(\.isMulticast).map(\.key), now: .now)
        querier.stop(asking: old.filter(\.isMulticast).map(\.key))
        unicast.start(asking: new.filter { !$0.isMulticast }.map(\.key))
        unicast.stop(asking: old.filter { !$0.isMulticast }.map(\.key))
        idleTimer.schedule(at: Uptime.now.after(Self.linger))
        schedule()
    }

    func doubt(_ key: DNSKey) {
        querier.doubt(key, now: .now)
        schedule()
    }

    // MARK: Publications

    /// Returns the publication's number.
    func publish(_ service: Claim.Service, named label: String) async throws -> Int {
        try await start()
        if publications.isEmpty { takeUnicast() }
        publicationCount += 1
        publications.insert(publicationCount)
        responder.publish(service, named: label, as: publicationCount, now: .now)
        schedule()
        return publicationCount
    }

    func update(_ number: Int, text: [UInt8]) {
        responder.update(number, text: text, now: .now)
        schedule()
    }

    /// The goodbye has been sent when this returns.
    func withdraw(_ number: Int) {
        guard publications.remove(number) != nil else { return }
        responder.withdraw(number, now: .now)
        idleTimer.schedule(at: Uptime.now.after(Self.linger))
        advance()
    }

    /// The name that a publication holds, once it differs from `last`; nil when it has gone.
    func name(of number: Int, after last: DNSName?) async throws -> (name: DNSName, host: DNSName)? {
        while true {
            switch responder.status(of: number) {
            case .gone: return nil
            case .published(let name, let host) where name != last: return (name, host)
            default: try await statusObservers.add().value()
            }
        }
    }

    // MARK: Events

    /// After a sleep, another host may have taken a name, and the machine may be on another network.
    func wake() {
        takeUnicast()
        querier.wake(now: .now)
        responder.wake(now: .now)
        unicast.noteNewNetwork()
        schedule()
    }

    private func follow(_ first: [NetworkInterface]) async {
        var last: [NetworkInterface] = first
        while !Task.isCancelled {
            do {
                last = try await NetworkWatcher.shared.interfaces(after: last)
                if !Task.isCancelled { use(last) }
            } catch {
                // Retry later, because a shortage of file descriptors or memory is temporary.
                try? await Task.sleep(for: .seconds(1))
            }
        }
    }

    private func use(_ interfaces: [NetworkInterface]) {
        let subnets = Set<DNSName>(links.flatMap(\.subnetDomains))
        port.setLinks(interfaces.compactMap(Link.init))
        if querier.setLinks(links, now: .now) {
            takeUnicast()
            if port.takesUnicast { querier.askForUnicast(now: .now) }
        }
        responder.setLinks(links, now: .now)
        if subnets != Set(links.flatMap(\.subnetDomains)) {
            unicast.noteNewNetwork()
            notify(Array(watches.keys))
        }
        schedule()
    }

    private func takeUnicast() {
        port.takeUnicast()
        unicastTimer.schedule(at: Uptime.now.after(Querier.unicastSpan))
    }

    /// Browsing holds the unicast port only briefly, so a publisher that found it taken tries once more.
    private func settleUnicast() { if publications.isEmpty { port.leaveUnicast() } else { port.takeUnicast() } }

    private func receive(_ arrivals: [Arrival]) {
        let now: Uptime = .now
        for arrival in arrivals {
            querier.receive(arrival, now: now)
            for departure in responder.receive(arrival, now: now) { port.send(departure) }
        }
        schedule()
    }

    private func advance() {
        let now: Uptime = .now
        responder.receivesUnicast = port.takesUnicast
        for departure in querier.advance(to: now) + responder.advance(to: now) { port.send(departure) }
        schedule()
    }

    /// Notifies waiters of changes, and sets the timer.
    private func schedule() {
        notify(querier.takeChanges().map { Lookup(key: $0, isMulticast: true) })
        if notifiedVersion != responder.version { statusObservers.take().notify() }
        notifiedVersion = responder.version
        timer.schedule(at: min(querier.deadline, responder.deadline))
    }

    private func notify(_ lookups: [Lookup]) {
        for lookup in lookups {
            for watch in (watches[lookup] ?? [:]).values { watch.noteChange() }
        }
    }

    private func stopIfIdle() {
        guard watches.isEmpty, publications.isEmpty else { return }
        linkWatch.take()?.cancel()
        sleepWatcher.take()?.close()
        port.close()
        querier = Querier()
        responder.setLinks([], now: .now)
    }
}

extension DiscoveryEngine {
    /// Prepares for lookups in `domain`, or in all domains if it is nil.
    func prepare(for domain: DNSName?) async throws {
        try EventLoop.shared.start()
        if domain?.isLocal != false { try await start() }
        if domain == nil { try await unicast.readSearchDomains() }
    }
}
