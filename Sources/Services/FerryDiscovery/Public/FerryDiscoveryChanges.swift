import FerryCore
import FerrySockets

/// An addition, update or removal.
public enum FerryDiscoveryChange<Value: Hashable & Sendable>: Hashable, Sendable {
    /// It is new.
    case added(Value)
    /// It has a new host, port, address or TXT record.
    case updated(Value)
    /// It was removed. The value is the one that was last reported.
    case removed(Value)

    /// The value that changed.
    public var value: Value {
        switch self {
        case .added(let value), .updated(let value), .removed(let value): value
        }
    }
}

/// A sequence of batches of changes, which runs until its task is cancelled. The first batch adds what is already
/// known.
///
/// Changes are not queued: a slow reader gets the net change since its last batch. Ferry keeps querying the network
/// while an iterator exists.
public struct FerryDiscoveryChanges<Value: Hashable & Sendable>: AsyncSequence, Sendable {
    /// Computes the current values, keyed by name.
    typealias Survey = @LoopActor @Sendable (Watch) throws -> [DNSName: Value]

    /// Iterates over the batches, which are never empty.
    public final class AsyncIterator: AsyncIteratorProtocol {
        private let reader: Reader

        fileprivate init(_ reader: Reader) { self.reader = reader }

        deinit { EventLoop.shared.enqueue { [reader] in reader.watch.close() } }

        /// The next batch, or nil once the task is cancelled.
        @concurrent public func next() async throws -> [FerryDiscoveryChange<Value>]? {
            do { return try await reader.next() } catch is CancellationError { return nil }
        }
    }

    @LoopActor fileprivate final class Reader {
        let watch = Watch()
        private let changes: FerryDiscoveryChanges
        private var last: [DNSName: Value]?

        nonisolated init(_ changes: FerryDiscoveryChanges) { self.changes = changes }

        func next() async throws -> [FerryDiscoveryChange<Value>] {
            try Task.checkCancellation()
            if last == nil { try await DiscoveryEngine.shared.prepare(for: changes.domain.map(DNSName.init(domain:))) }
            // Pause, because the packets of one answer arrive slightly apart. A large survey also pauses for as long as
            // it took.
            var pause: Duration = .zero
            while true {
                if last != nil {
                    try await watch.waitForChange()
                    try await Promise<Void>().value(until: Uptime.now.after(pause + .milliseconds(10)))
                }
                let start: Uptime = .now
                let (old, new): ([DNSName: Value], [DNSName: Value]) = (last ?? [:], try watch.evaluate(changes.survey))
                last = new
                let changed: [DNSName] = Set(old.keys).union(new.keys).filter { old[$0] != new[$0] }
                    .sorted { $0.firstLabel.lexicographicallyPrecedes($1.firstLabel) }
                pause = Uptime.now - start
                guard !changed.isEmpty else { continue }
                return changed.compactMap { name in
                    new[name].map { old[name] == nil ? .added($0) : .updated($0) } ?? old[name].map { .removed($0) }
                }
            }
        }
    }

    let domain: String?
    let survey: Survey

    /// Makes an iterator. Browsing starts at its first `next()`.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(Reader(self)) }
}
