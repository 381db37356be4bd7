import FerryCore
import FerrySockets

/// A message to send.
struct Departure: Sendable {
    var message: DNSMessage
    var link: UInt32
    /// Nil for the groups of both families.
    var destination: FerrySocketAddress?
    /// The address of ours to send it from, where that matters.
    var source: FerryIPAddress?
}
