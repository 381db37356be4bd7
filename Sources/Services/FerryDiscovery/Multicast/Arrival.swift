import FerryCore
import FerrySockets

/// A message that has come in.
struct Arrival: Sendable {
    let message: DNSMessage
    let link: Link
    let source: FerrySocketAddress
    /// The address of ours that it was sent to; nil if it was sent to the group.
    let target: FerryIPAddress?

    var side: Link.Side { Link.Side(link: link.index, isIPv6: source.address.isIPv6) }
    /// Whether it is a query sent straight to us, or by a plain DNS client, or an answer sent to us alone.
    var isPlain: Bool { target != nil || source.port != Link.port }

    /// Nil for what must be ignored (RFC 6762 6, 11, 17, 18.3 and 18.11).
    init?(_ bytes: [UInt8], on link: Link, from source: FerrySocketAddress, to target: FerryIPAddress? = nil) {
        guard bytes.count <= 9000, let message = DNSMessage(bytes: bytes, keepsPartialResponse: true),
            message.flags.operation == 0,
            message.flags.responseCode == 0
        else { return nil }
        self.message = message
        self.link = link
        self.source = source
        self.target = target
        if message.flags.contains(.response), source.port != Link.port { return nil }
        // Routers do not forward to the mDNS group, so multicast is enough to prove that the sender is on the link.
        if isPlain, !link.isNeighbour(source.address) { return nil }
    }
}
