import CFerryHeap
import Ferry
import FoundationEssentials
import Glibc
import Synchronization

/// Runs the mix in rounds, and measures the process at rest after each.
final class Soak: Sendable {
    private static let rounds: Int = 10
    private static let callers: Int = 64
    private static let idleLifetime: Duration = .milliseconds(500)

    private let site: Site
    private let requests: Int
    private let seed: UInt64
    private let sabotage: Sabotage?
    private let ledger: Ledger
    private let nextID = Atomic<Int>(0)

    init(site: Site, requests: Int, seed: UInt64, sabotage: Sabotage?) {
        (self.site, self.requests, self.seed, self.sabotage) = (site, requests, seed, sabotage)
        ledger = Ledger(requests: requests)
    }

    func run() async throws {
        let watchdog: Task<Void, any Error> = Task { try await watch() }
        let lasting: FerrySession = makeSession(cache: .memory(capacity: 1 << 20))
        for round in 1...Self.rounds {
            report("begin")
            // One session lives throughout. The other is dropped, which must free all that it held.
            await play(until: requests * round / Self.rounds, lasting: lasting)
            report("end")
            await rest()
            if !lasting.tasks.isEmpty {
                report("violation", "endings", "\(lasting.tasks.count) tasks are listed at rest")
            }
            report("rest", ferry_live_heap(), residentBytes(), descriptorCount())
        }
        for (id, endings) in ledger.miscounted().prefix(20) {
            report("violation", "endings", "\(Plan(id: id, seed: seed).summary) ended \(endings) times")
        }
        for (name, count) in ledger.tallies { report("tally", name, count) }
        if sabotage != nil {
            ledger.begin(0)
            try await watchdog.value
        }
        watchdog.cancel()
    }

    private func makeSession(cache: FerryCache.Storage, pipelineDepth: Int = 1) -> FerrySession {
        var configuration = FerrySession.Configuration()
        configuration.tls.roots = .file(site.roots)
        configuration.cache = cache
        configuration.idleConnectionLifetime = Self.idleLifetime
        configuration.maximumPipelineDepth = pipelineDepth
        configuration.timeouts = FerryTimeouts(connect: .seconds(20), idle: .seconds(20))
        return FerrySession(configuration: configuration)
    }

    private func play(until end: Int, lasting: FerrySession) async {
        let passing: FerrySession = makeSession(
            cache: .disk(at: site.folder.appending(path: "cache"), capacity: 4 << 20), pipelineDepth: 4)
        await withDiscardingTaskGroup { group in
            for caller in 0..<Self.callers {
                group.addTask(executorPreference: caller % 8 == 0 ? FerrySession.executor : nil) { [self] in
                    while case let id = nextID.add(1, ordering: .relaxed).oldValue, id < end {
                        let plan = Plan(id: id, seed: seed)
                        // A fault in a pipeline would hit its neighbours, and so excuse any failure.
                        let session: FerrySession = id % 4 == 0 && !plan.isFaultyServer ? passing : lasting
                        let load = Load(plan: plan, session: session, site: site, ledger: ledger)
                        await load.run()
                        await sabotage?.strike(after: load)
                    }
                }
            }
        }
        nextID.store(end, ordering: .relaxed)
    }

    /// Waits until the idle connections have had time to close, and the count of descriptors has stopped falling.
    private func rest() async {
        var earlier: Int
        repeat {
            earlier = descriptorCount()
            try? await Task.sleep(for: Self.idleLifetime * 1.5)
        } while descriptorCount() < earlier
    }

    private func watch() async throws {
        let patience: Double = sabotage == nil ? 90 : 15
        while true {
            try await Task.sleep(for: .seconds(1))
            let stuck: [Int] = ledger.running(longerThan: patience)
            for id in stuck { report("violation", "hangs", "\(Plan(id: id, seed: seed).summary) does not end") }
            if !stuck.isEmpty { exit(1) }
        }
    }

    private func descriptorCount() -> Int {
        ((try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd"))?.count ?? 0) - 1
    }

    /// Without the files that are mapped, which are the program and the originals of the bodies.
    private func residentBytes() -> Int {
        let text: String = (try? String(contentsOfFile: "/proc/self/statm", encoding: .utf8)) ?? ""
        let pages: [Int] = text.split(separator: " ").compactMap { Int($0) }
        return pages.count > 2 ? (pages[1] - pages[2]) * Int(getpagesize()) : 0
    }
}
