import FerryCore
import FoundationEssentials

/// A UDP datagram that has been received.
public struct FerryDatagram: Sendable {
    /// The complete payload. It may be empty.
    public let data: Data

    /// The sender's address.
    public let source: FerrySocketAddress

    /// The address that it was sent to: one of this machine's, a group or a broadcast address.
    package var destination: FerryIPAddress?
    /// The index of the interface that it came in by.
    package var interface: UInt32 = 0
    /// What was left of its TTL or hop limit.
    package var hopLimit: Int?
    /// The address of this machine that an answer should come from, where the kernel's own choice could be another.
    var replySource: FerryIPAddress?

    init(data: Data, source: FerrySocketAddress) {
        self.data = data
        self.source = source
    }
}
