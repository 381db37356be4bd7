import FerryCore
import FerryServer
import FerrySockets

/// Where a request came from.
struct Client: Sendable {
    let address: FerryIPAddress?
    let isSecure: Bool

    /// - Parameter isBehindProxy: Whether to trust the `X-Forwarded-*` values that the nearest proxy added.
    init(of request: ServerRequest, isBehindProxy: Bool) {
        let peer: FerryIPAddress? = if case .ip(let address, _) = request.peer.address { address } else { nil }
        guard isBehindProxy else {
            address = peer?.unmapped
            isSecure = request.peer.isSecure
            return
        }
        // Use only the last value, since the client could have forged the earlier ones.
        address = (request.headers.tokens(in: "x-forwarded-for").last.flatMap { FerryIPAddress($0) } ?? peer)?.unmapped
        isSecure = request.headers.tokens(in: "x-forwarded-proto").last.map { $0 == "https" } ?? request.peer.isSecure
    }

    /// The key for rate limits: an IPv4 address, or the /64 prefix of an IPv6 address, which its owner cannot vary.
    var network: [UInt8] { address.map { $0.isIPv6 ? Array($0.bytes.prefix(8)) : $0.bytes } ?? [] }
}
