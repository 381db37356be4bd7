import FerryCore
import FerrySockets

/// Keeps the answers to questions outside `local` fresh, by asking the name servers again as each expires.
@LoopActor
final class UnicastQuerier {
    typealias Answer = Result<[DNSRecord.Content], FerryError>

    private static let mostQuestions: Int = 8192

    /// As last read.
    private(set) var searchDomains: [DNSName] = []
    private var searchDomainsExpiry = Uptime(nanoseconds: 0)
    private var tasks: [DNSKey: Task<Void, any Error>] = [:]
    private var answers: [DNSKey: Answer] = [:]
    private let onChange: @LoopActor (DNSKey) -> Void

    init(onChange: @escaping @LoopActor (DNSKey) -> Void) { self.onChange = onChange }

    /// Nil until the first attempt has ended, and a failure only until the first success.
    func answer(to key: DNSKey) -> Answer? { answers[key] }

    func readSearchDomains() async throws {
        guard Uptime.now >= searchDomainsExpiry else { return }
        searchDomains = try await NameServers.searchDomains()
        searchDomainsExpiry = Uptime.now.after(.seconds(1))
    }

    func start(asking keys: [DNSKey]) {
        for key in keys where tasks.count < Self.mostQuestions { tasks[key] = Task { try await follow(key) } }
    }

    func stop(asking keys: [DNSKey]) {
        for key in keys {
            tasks.removeValue(forKey: key)?.cancel()
            answers[key] = nil
        }
    }

    /// Repeats every query after a short delay, because resolv.conf is updated after the addresses change.
    func noteNewNetwork() {
        let start: Uptime = Uptime.now.after(.seconds(1))
        for (key, task) in tasks {
            task.cancel()
            tasks[key] = Task {
                try await Promise<Void>().value(until: start)
                try await follow(key)
            }
        }
    }

    private func follow(_ key: DNSKey) async throws {
        var failures: Int = 0
        while true {
            let outcome: Result<[DNSRecord], FerryError> = await ask(key)
            try Task.checkCancellation()
            let pause: UInt32
            switch outcome {
            case .success(let records):
                // Servers rotate their answers, which must not look like a change.
                let contents: [DNSRecord.Content] = records.map(\.content)
                answers[key] = .success(contents.sorted { $0.bytes.lexicographicallyPrecedes($1.bytes) })
                failures = 0
                pause = max(5, records.map(\.ttl).min() ?? 300)
            case .failure(let error):
                // Keep the previous answer through a short outage.
                if answers[key] == nil { answers[key] = .failure(error) }
                if failures == 4, case .success = answers[key] { answers[key] = .success([]) }
                (failures, pause) = (failures + 1, 2 << min(failures, 8))
            }
            onChange(key)
            try await Promise<Void>().value(until: Uptime.now.after(.seconds(min(pause, 3600))))
        }
    }

    private func ask(_ key: DNSKey) async -> Result<[DNSRecord], FerryError> {
        try? await readSearchDomains()
        do {
            return .success(try await NameServers.records(for: key))
        } catch {
            let name: String = key.name.description.quoted
            return .failure(FerryError(.hostNotFound, "No name server answered for \(name): \(error)"))
        }
    }
}
