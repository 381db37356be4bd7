/// The sums of a group of transfers, kept up as they change.
struct Tally: Sendable, Codable {
    var count: Int = 0
    var finishedCount: Int = 0
    var unknownCount: Int = 0
    /// Wide, since a server can state any length.
    var bytes: Int128 = 0
    var total: Int128 = 0

    init() {}

    /// Of one transfer, whose bytes count however it ended.
    init(_ record: Record) {
        (count, finishedCount, unknownCount) = (1, record.state.isFinished ? 1 : 0, record.total == nil ? 1 : 0)
        (bytes, total) = (Int128(record.bytes), Int128(record.total ?? 0))
    }

    /// - Parameter sign: 1 to count the transfer in, -1 to count it out.
    mutating func add(_ record: Record, sign: Int) {
        let one: Tally = Tally(record)
        count += sign
        finishedCount += sign * one.finishedCount
        guard record.state != .failed, record.state != .cancelled else { return }
        unknownCount += sign * one.unknownCount
        bytes += Int128(sign) * one.bytes
        total += Int128(sign) * one.total
    }
}

/// A rate over the last few readings of a count.
struct RateMeter {
    private var readings: [(time: Duration, bytes: Int64)] = []

    var bytesPerSecond: Double {
        guard let first = readings.first, let last = readings.last, last.time > first.time else { return 0 }
        return Double(last.bytes - first.bytes) / ((last.time - first.time) / .seconds(1))
    }

    mutating func note(_ bytes: Int64, at time: Duration) {
        if bytes < readings.last?.bytes ?? 0 { readings = [] }
        // The first count may be of bytes from an earlier attempt, so nothing before it is a reading.
        if bytes > 0 { readings = readings.suffix(15) + [(time, bytes)] }
    }
}
