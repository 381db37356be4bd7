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
