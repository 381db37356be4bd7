import Synchronization

/// Counts how often each request has ended, and how. Its memory is all taken at the start.
final class Ledger: Sendable {
    private struct State {
        var endings: [UInt8]
        var running: [Int: Double] = Dictionary(minimumCapacity: 256)
        var tallies: [String: Int] = Dictionary(minimumCapacity: 256)
    }

    private let state: Mutex<State>

    init(requests: Int) { state = Mutex(State(endings: Array(repeating: 0, count: requests))) }

    func begin(_ id: Int) { state.withLock { $0.running[id] = monotonicTime() } }

    /// Returns whether this was the request's first ending.
    @discardableResult
    func end(_ id: Int) -> Bool {
        state.withLock { state in
            state.endings[id] &+= 1
            return state.endings[id] == 1
        }
    }

    /// Returns when the request began.
    func close(_ id: Int) -> Double { state.withLock { $0.running.removeValue(forKey: id) } ?? 0 }

    func tally(_ name: String) { state.withLock { $0.tallies[name, default: 0] += 1 } }

    var tallies: [String: Int] { state.withLock { $0.tallies } }

    func running(longerThan seconds: Double) -> [Int] {
        let limit: Double = monotonicTime() - seconds
        return state.withLock { Array($0.running.filter { $0.value < limit }.keys) }
    }

    func miscounted() -> [(id: Int, endings: UInt8)] {
        state.withLock { state in
            state.endings.indices.filter { state.endings[$0] != 1 }.map { ($0, state.endings[$0]) }
        }
    }
}
