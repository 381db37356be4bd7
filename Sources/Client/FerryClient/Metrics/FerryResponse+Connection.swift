import FerryCore

extension FerryResponse {
    /// The connection that carried the response, if it came from Ferry's engine.
    ///
    /// Hop middleware can read this, whereas `metrics` lists a hop only after the middleware has returned.
    public var connection: FerryMetrics.Connection? {
        guard let timeline = exchange?.timeline, let record = timeline.connection else { return nil }
        return FerryMetrics.Connection(
            remoteAddress: record.remoteAddress, localAddress: record.localAddress, isProxy: record.isProxy,
            isReused: timeline.isConnectionReused,
            tlsVersion: record.tlsVersion, isTLSResumed: record.isTLSResumed)
    }
}
