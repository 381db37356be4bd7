/// A rate over the last few readings of a count.
struct RateMeter {
    private var readings: [(time: Duration, bytes: Int64)] = []

    var bytesPerSecond: Double {
        guard let first = readings.first, let last = readings.last, last.time > first.time else { return 0 }
        return Double(last.bytes - first.bytes) / ((last.time - first.time) / .seconds(1))
    }

    mutating func note(_ bytes: Int64, at time: Duration) {
        if bytes < readings.last?.bytes ?? 0 { readings = [] }
        // The first nonzero count may include bytes from an earlier attempt, so the readings start there.
        if bytes > 0 { readings = readings.suffix(15) + [(time, bytes)] }
    }
}
