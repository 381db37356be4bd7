import FerryCore

extension FerryMetrics {
    package init(_ log: HopLog) {
        hops = log.hops.enumerated().map { index, record in
            let isFirst: Bool = index + log.droppedCount == 0
            let cause: Cause =
                record.retryDelay != nil
                ? .retry : isFirst ? .initial : Cause(after: index > 0 ? log.hops[index - 1].status : nil)
            return Hop(record, cause: cause, loadStarted: log.started ?? record.started)
        }
    }
}

extension FerryMetrics.Cause {
    fileprivate init(after status: FerryStatus?) {
        switch status {
        case let status? where RedirectRules.isRedirect(status): self = .redirect
        case let status? where status.code == 401 || status.code == 407: self = .challenge
        default: self = .other
        }
    }
}

extension FerryMetrics.Hop {
    fileprivate init(_ record: HopRecord, cause: FerryMetrics.Cause, loadStarted: Uptime) {
        let timeline: ExchangeTimeline? = record.exchange?.timeline
        self.cause = cause
        request = FerryRequest(
            url: record.url, method: record.method, headers: record.requestHeaders, body: record.requestBody)
        status = record.status
        responseHeaders = record.responseHeaders
        version = record.version
        cacheVerdict = record.attachments[FerryCacheVerdict.self] ?? .miss
        failure = record.failure?.message
        failureCode = record.failure?.code
        connection = timeline?.connection.map {
            FerryMetrics.Connection(
                remoteAddress: $0.remoteAddress, localAddress: $0.localAddress, isProxy: $0.isProxy,
                isReused: timeline?.isConnectionReused == true,
                tlsVersion: $0.tlsVersion, isTLSResumed: $0.isTLSResumed)
        }
        timings = FerryMetrics.Timings(record, timeline: timeline, loadStarted: loadStarted)
    }
}

extension FerryMetrics.Timings {
    fileprivate init(_ record: HopRecord, timeline: ExchangeTimeline?, loadStarted: Uptime) {
        self.init(start: record.started - loadStarted, retryDelay: record.retryDelay)
        // Each step starts where the last ended, so that they add up even where a connection was begun for another
        // request, or the response overtook the upload.
        var mark: Uptime = record.started
        func step(to end: Uptime?) -> Duration? {
            guard let end else { return nil }
            defer { mark = max(mark, end) }
            return max(mark, end) - mark
        }
        if let timeline {
            var queued: Duration = .zero
            if let made = timeline.connection, !timeline.isConnectionReused {
                queued = step(to: made.started) ?? .zero
                lookup = step(to: made.resolved)
                connect = step(to: made.connected)
                tls = step(to: made.secured)
            }
            queue = step(to: timeline.assigned).map { $0 + queued }
            send = step(to: timeline.requestSent.map { min($0, timeline.responseStarted ?? $0) })
        }
        let ended: Uptime? = timeline?.ended ?? record.ended
        wait = step(to: timeline?.responseStarted ?? record.answered)
        if wait != nil { receive = step(to: ended) }
        total = ended.map { max(mark, $0) - record.started }
    }
}
