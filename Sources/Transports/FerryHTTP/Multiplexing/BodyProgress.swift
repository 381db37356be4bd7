import FerryCore

/// How one stream's body has been arriving, which tells whether a silent stream is only queued behind it.
///
/// A server may send its responses one after another (RFC 9218 10), so on a slow link a stream can be silent for long
/// on a healthy connection. But a request that the server will never answer must still time out beside other traffic.
package struct BodyProgress {
    /// A bulk transfer that saturates the link sends frames of at least this size. An event stream does not.
    package static let fullFrameSize: Int = 4 << 10

    /// How many bytes of unknown-length bodies a stream may wait behind. Such bodies may never end.
    static let longestEndlessQueue: Int = 1 << 30

    let started: Uptime
    package var hasLength: Bool = false
    package var lastData = Uptime(nanoseconds: 0)
    package var lastFullFrame = Uptime(nanoseconds: 0)

    package init(started: Uptime) { self.started = started }

    /// The last time at which this body may have held up another stream; nil if it cannot have.
    ///
    /// - Parameters:
    ///   - cutoff: Streams that began later do not count, or steady traffic would excuse silence for ever.
    ///   - mayWaitEndlessly: Whether a body of unknown length counts.
    package func lastHoldUp(ofStreamSilentSince cutoff: Uptime, mayWaitEndlessly: Bool) -> Uptime? {
        guard started <= cutoff else { return nil }
        return hasLength ? lastData : mayWaitEndlessly ? lastFullFrame : nil
    }
}
