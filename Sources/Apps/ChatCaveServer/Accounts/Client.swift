import FerryCore
import FerryServer
import FerrySockets

/// Where a request came from.
struct Client: Sendable {
    let address: FerryIPAddress?
    let isSecure: Bool

    /// - Parameter isBehindProxy: Whether to believe what the last hop says of its own client.
    init(of request: ServerRequest, isBehindProxy: Bool) {
        let peer: FerryIPAddress? = if case .ip(let address, _) = request.peer.address { address } else { nil }
        guard isBehindProxy else {
            (address, isSecure) = (peer?.unmapped, request.peer.isSecure)
            return
        }
        // Earlier items are the client's own claims.
        address = (request.headers.tokens(in: "x-forwarded-for").last.flatMap { FerryIPAddress($0) } ?? peer)?.unmapped
        isSecure = request.headers.tokens(in: "x-forwarded-proto").last.map { $0 == "https" } ?? request.peer.isSecure
    }

    /// What limits count by: an IPv4 address, or the 64 bits of an IPv6 address that its owner cannot vary.
    var network: [UInt8] { address.map { $0.isIPv6 ? Array($0.bytes.prefix(8)) : $0.bytes } ?? [] }
}
