import FerryCore
import Synchronization

/// The part of an exchange that its response retains. Retaining the exchange itself would keep an upload's files open.
final class PublishedExchange: ExchangeRecord {
    private let state: Mutex<(timeline: ExchangeTimeline, trailers: FerryHeaders)>

    init(timeline: ExchangeTimeline) { state = Mutex((timeline, FerryHeaders())) }

    var trailers: FerryHeaders {
        get { state.withLock { $0.trailers } }
        set { state.withLock { $0.trailers = newValue } }
    }

    var timeline: ExchangeTimeline {
        get { state.withLock { $0.timeline } }
        set { state.withLock { $0.timeline = newValue } }
    }
}
