import FerryCore
import Synchronization

/// What a faulty server has seen.
final class Recorder: Sendable {
    struct Records {
        var requests: [FerryFaultyServer.Request] = []
        var connectionCount: Int = 0
        var openCount: Int = 0
    }

    let maximumBodyBytes: Int
    private let records = Mutex<Records>(Records())
    private let observers = Mutex<Observers>(Observers())

    init(maximumBodyBytes: Int) { self.maximumBodyBytes = max(0, maximumBodyBytes) }

    func read<Value: Sendable>(_ body: (Records) -> Value) -> Value { records.withLock { body($0) } }

    @discardableResult
    func update<Value: Sendable>(_ body: (inout Records) -> Value) -> Value {
        defer { observers.withLock { $0.take() }.notify() }
        return records.withLock { body(&$0) }
    }

    func nextChange() -> Promise<Void> { observers.withLock { $0.add() } }
}
