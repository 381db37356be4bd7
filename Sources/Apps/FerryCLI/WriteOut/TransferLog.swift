import Ferry
import Synchronization

/// Collects what `--write-out` can tell of one URL.
final class TransferLog: Sendable {
    struct Facts {
        /// The URL as it was typed, and its place among the others.
        let address: String
        let index: Int
        var started: Uptime = .now
        var load: LoadControl?
        /// The response that was handed over, whose status a middleware may have changed.
        var response: FerryResponse<Void>?
        var path: String?
        var retryCount: Int = 0
    }

    private let state: Mutex<Facts>

    init(address: String, index: Int = 0) { state = Mutex(Facts(address: address, index: index)) }

    var facts: Facts { state.withLock { $0 } }

    /// Records the start of an attempt.
    func begin(_ task: FerryTask<some Any>) {
        state.withLock { facts in
            facts.started = .now
            facts.load = task.entry.load
            facts.response = nil
        }
    }

    func note(_ response: FerryResponse<some Any>) {
        let head: FerryResponse<Void> = response.replacingBody(with: ())
        state.withLock { facts in
            facts.load = head.request.load ?? facts.load
            facts.response = head
        }
    }

    func note(path: String?) { state.withLock { $0.path = path } }

    func noteRetry() { state.withLock { $0.retryCount += 1 } }
}
