/// The progress of a transfer or a group. Failed and cancelled transfers add no bytes to a group.
public struct FerryTransferProgress: Hashable, Sendable {
    /// The bytes that have been saved or sent.
    public let bytes: Int64

    /// The total size, or nil while the length of any transfer is unknown.
    public let totalBytes: Int64?

    /// The rate over the last few seconds.
    public let bytesPerSecond: Double

    /// How many transfers there are.
    public let count: Int

    /// How many of them have ended, in any way.
    public let finishedCount: Int

    init(_ tally: Tally, bytesPerSecond: Double) {
        bytes = Int64(clamping: tally.bytes)
        totalBytes = tally.unknownCount == 0 ? Int64(clamping: tally.total) : nil
        self.bytesPerSecond = bytesPerSecond
        count = tally.count
        finishedCount = tally.finishedCount
    }

    /// The time left at this rate; nil without a total or a rate.
    public var timeLeft: Duration? {
        guard let totalBytes, bytesPerSecond >= 1 else { return nil }
        return .seconds(min(max(0, Double(totalBytes) - Double(bytes)) / bytesPerSecond, 1e12))
    }
}
