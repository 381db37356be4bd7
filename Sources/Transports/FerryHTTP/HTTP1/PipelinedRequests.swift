import FerryCore
import FerrySockets
import FoundationEssentials

/// The requests that a pipelining connection has sent behind the one being answered (RFC 9112 9.3.2).
@LoopActor
final class PipelinedRequests {
    /// How long one response may hold up the rest. It may be endless, or its reader may be waiting for one of them.
    private static let blockingLimit: Duration = .seconds(2)

    /// What was read together with the end of a response, and belongs to the next.
    var readAhead = Data()

    /// A cancelled request keeps its place, because its response will still arrive.
    private var exchanges = Queue<Exchange>()
    private let timer: LoopTimer

    init(onBlocked: @escaping @LoopActor @Sendable () -> Void) { timer = LoopTimer(handler: onBlocked) }

    var count: Int { exchanges.count }
    var isEmpty: Bool { exchanges.isEmpty }

    func append(_ exchange: Exchange) {
        if exchanges.isEmpty { timer.schedule(at: Uptime.now.after(Self.blockingLimit)) }
        exchanges.append(exchange)
    }

    func popFirst() -> Exchange? {
        defer { timer.schedule(at: exchanges.isEmpty ? .never : Uptime.now.after(Self.blockingLimit)) }
        return exchanges.popFirst()
    }

    /// Hands the requests back to the pool, ahead of its queue and in their order.
    func resubmit(to pool: HostPool) {
        timer.cancel()
        var unanswered: [Exchange] = []
        while let exchange = exchanges.popFirst() { unanswered.append(exchange) }
        pool.resubmit(inOrder: unanswered.filter { !$0.isFinished })
    }
}

extension RequestPlan {
    /// Whether it is safe to send again, and leaves the connection to the requests behind it.
    var mayBePipelined: Bool {
        (request.method == .get || request.method == .head) && body == nil && !asksForUpgrade && !asksToClose
    }
}
