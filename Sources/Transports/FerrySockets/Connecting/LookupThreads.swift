import FerryCore
import FoundationEssentials
import Synchronization

/// The threads that `getaddrinfo` blocks. Look-ups that are stuck must not delay those of other names.
///
/// Each look-up gets a thread at once, up to a limit. Beyond it, names that can be expected to answer have threads of
/// their own: those that were found before, and those in `/etc/hosts`.
final class LookupThreads: Sendable {
    /// Makes the look-up, and returns whether the name was found.
    typealias Lookup = @Sendable () -> Bool

    private static let maximumKnownNames: Int = 4096

    /// A look-up holds a socket, so this leaves most descriptors to the rest of the program.
    private let limit: Int = min(max(64, openFileLimit() / 4), 1024)
    private let general: BlockingPool
    private let reserve = BlockingPool(maximumThreads: 32)
    /// The look-ups that `general` runs or has queued.
    private let load = Atomic<Int>(0)
    private let knownNames = Mutex<Set<String>>([])

    init() { general = BlockingPool(maximumThreads: limit) }

    func submit(_ host: String, _ lookup: @escaping Lookup) throws {
        guard load.load(ordering: .relaxed) >= limit else { return try submitToGeneral(host, lookup) }
        try BlockingPool.disk.submit { [self] in
            do {
                if Self.isInHostsFile(host) {
                    run(host, lookup)
                } else if knownNames.withLock({ $0.contains(host) }) {
                    try reserve.submit { self.run(host, lookup) }
                } else {
                    try submitToGeneral(host, lookup)
                }
            } catch {
                // No thread could be started, and somebody waits for the answer.
                run(host, lookup)
            }
        }
    }

    private func submitToGeneral(_ host: String, _ lookup: @escaping Lookup) throws {
        try general.submit { [self] in
            run(host, lookup)
            load.subtract(1, ordering: .relaxed)
        }
        load.add(1, ordering: .relaxed)
    }

    private func run(_ host: String, _ lookup: Lookup) {
        let isFound: Bool = lookup()
        knownNames.withLock { names in
            names.remove(host)
            guard isFound else { return }
            if names.count == Self.maximumKnownNames { names.removeFirst() }
            names.insert(host)
        }
    }

    /// It only chooses a thread. The answer still comes from `getaddrinfo`.
    private static func isInHostsFile(_ host: String) -> Bool {
        let text: String? = try? String(contentsOfFile: "/etc/hosts", encoding: .utf8)
        return text?.split(whereSeparator: \.isWhitespace).contains { $0.lowercased() == host } == true
    }
}
