import Glibc
import Synchronization

/// Does wrong on purpose, to show that the checks notice.
final class Sabotage: Sendable {
    private let hoard = Mutex<[[UInt8]]>([])

    func strike(after load: Load) async {
        hoard.withLock { $0.append(Array(repeating: 1, count: 4_096)) }
        if load.plan.id % 1_000 == 0 {
            _ = dup(STDERR_FILENO)
            load.ledger.end(load.plan.id)
        }
        if load.plan.call == .post, load.plan.id % 10 == 0 { try? await load.upload() }
    }
}
