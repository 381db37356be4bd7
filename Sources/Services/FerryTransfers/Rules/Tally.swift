/// Running totals for a group of transfers.
struct Tally: Sendable, Codable {
    var count: Int = 0
    var finishedCount: Int = 0
    var unknownCount: Int = 0
    /// 128 bits wide to avoid overflow, because a server can state any length.
    var bytes: Int128 = 0
    var total: Int128 = 0

    init() {}

    /// The totals for one transfer. Its bytes count however it ended.
    init(_ record: Record) {
        count = 1
        finishedCount = record.state.isFinished ? 1 : 0
        unknownCount = record.total == nil ? 1 : 0
        bytes = Int128(record.bytes)
        total = Int128(record.total ?? 0)
    }

    /// - Parameter sign: 1 to add the transfer, -1 to subtract it.
    mutating func add(_ record: Record, sign: Int) {
        let one = Tally(record)
        count += sign
        finishedCount += sign * one.finishedCount
        guard record.state != .failed, record.state != .cancelled else { return }
        unknownCount += sign * one.unknownCount
        bytes += Int128(sign) * one.bytes
        total += Int128(sign) * one.total
    }
}
