import FerryCore
import FerrySockets

/// A request as a handler gets it, whichever version of HTTP carried it.
package struct ServerRequest: Sendable {
    package let method: FerryMethod
    /// As it was sent: usually a path and query, but a whole URL or a host and port when it is meant for a proxy.
    package let target: String
    package let version: FerryHTTPVersion
    package let headers: FerryHeaders
    /// Pulled from the connection as it is read, until the response ends. The first read sends `100 Continue` if the
    /// client expects it.
    package let body: FerryBody
    package let peer: ServerPeer
    /// Whether the client lets the connection carry another request.
    package let keepsAlive: Bool
    let trailerSource: (any TrailerSource)?
    /// The connection, where it speaks HTTP/2.
    package var http2: HTTP2Server?

    /// The fields that followed the body. Empty until it has been read to its end.
    @LoopActor package var trailers: FerryHeaders { trailerSource?.trailers ?? FerryHeaders() }

    /// The target's path, still percent-encoded.
    package var path: String {
        let path: Substring.UTF8View = target.utf8.prefix { $0 != UInt8(ascii: "?") }
        let slash = UInt8(ascii: "/")
        guard path.first != slash, path.contains(slash) else { return String(Substring(path)) }
        let parts: [Substring.UTF8View] = path.split(separator: slash, maxSplits: 3, omittingEmptySubsequences: false)
        return parts.count == 4 ? "/" + Substring(parts[3]) : "/"
    }

    /// What follows the target's question mark, still percent-encoded.
    package var query: String? {
        target.utf8.firstIndex(of: UInt8(ascii: "?")).map { String(Substring(target.utf8[$0...].dropFirst())) }
    }
}

/// The other end of a connection.
package struct ServerPeer: Sendable {
    /// Counts the server's connections from 1.
    package let connectionNumber: Int
    /// For a Unix socket, the server's own path.
    package let address: SocketAddress
    package let isSecure: Bool
}

@LoopActor
protocol TrailerSource: AnyObject, Sendable {
    var trailers: FerryHeaders { get }
}
