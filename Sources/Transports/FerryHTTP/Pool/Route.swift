import FerryCore
import FerryReachability

/// The versions of HTTP that a connection may speak.
package enum HTTPProtocols: Hashable, Sendable {
    case http1
    /// Without TLS, by prior knowledge.
    case http2
    /// HTTP/2 where TLS negotiates it.
    case either
    /// HTTP/3 alone, with no fallback to TCP.
    case http3
}

/// The key for pooling connections. Only requests with the same route share a connection.
struct Route: Hashable, Sendable {
    let origin: Origin
    var protocols: HTTPProtocols
    /// Whether HTTP/3 takes over from `protocols` where the server offers it.
    var mayUpgradeToHTTP3: Bool
    var hop: ProxyHop?
    var networkPolicy: FerryNetworkPolicy
    /// Whether a redirect has led here from another origin, in a session that has a client certificate. Such a request
    /// must not share a connection on which the certificate was shown.
    let isThirdParty: Bool
    /// Whether its HTTP/2 requests have a field that the server may end the connection for. They are kept apart, so
    /// that no other request is lost with them.
    var carriesOversizedFields: Bool = false

    /// Whether connections will be multiplexed; nil if only a handshake can tell.
    var isMultiplexed: Bool? {
        protocols == .either && origin.isSecure ? nil : protocols == .http2 || protocols == .http3
    }

    mutating func requireHTTP1() {
        protocols = .http1
        mayUpgradeToHTTP3 = false
    }
}
