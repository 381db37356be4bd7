import FerryCore
import Glibc

/// A TCP or QUIC connection, as whatever follows its network path sees it.
@LoopActor
package protocol ConnectedSocket: AnyObject, Sendable {
    var remoteAddress: SocketAddress { get }
    var localAddress: SocketAddress? { get }
    /// Called once, when it is closed.
    var onClose: (@LoopActor () -> Void)? { get set }

    /// Moves to the local address that the system now prefers, if that has changed. Returns false if it cannot move.
    func migrate() -> Bool

    /// Ends the connection under its owner, whose next read or write throws `error`.
    func sever(with error: FerryError)
}

/// Gives a socket that is about to connect its local address. On failure the socket is closed.
func bindOutgoing(_ descriptor: Int32, to local: FerryIPAddress) throws(FerryError) {
    // The port is left to `connect`, which can use one port for several destinations.
    var isOn: Int32 = 1
    setsockopt(descriptor, Int32(IPPROTO_IP), IP_BIND_ADDRESS_NO_PORT, &isOn, socklen_t(MemoryLayout<Int32>.size))
    let status: Int32 = SocketAddress.ip(local, port: 0).withSystemAddress { bind(descriptor, $0, $1) == 0 ? 0 : errno }
    guard status == 0 else {
        close(descriptor)
        throw FerryError(.cannotConnect, "Cannot connect from the local address \(local)", errno: status)
    }
}
