import FerryCore
import FoundationEssentials
import Glibc

/// Sends and receives UDP datagrams.
///
/// ```swift
/// let socket = try await FerryDatagramSocket.bind(to: nil, port: 7000)
/// for try await datagram in socket { try await socket.reply(datagram.data, to: datagram) }
/// ```
///
/// Every wait ends when its task is cancelled or the socket is closed. Releasing the socket closes it.
public final class FerryDatagramSocket: AsyncSequence, Sendable {
    /// Yields each datagram as it arrives.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let socket: FerryDatagramSocket

        /// The next datagram, or nil once the socket is closed.
        @concurrent public mutating func next() async throws -> FerryDatagram? { try await socket.receive() }
    }

    private let socket: DatagramSocket

    private init(_ socket: DatagramSocket) { self.socket = socket }

    deinit { close() }

    /// Binds to `address`, or to every IPv4 and IPv6 address if that is nil. Port 0 picks a free port.
    ///
    /// Sending to a broadcast address needs `allowsBroadcast`. Throws `cannotListen`.
    public static func bind(
        to address: FerryIPAddress?, port: UInt16 = 0, allowsBroadcast: Bool = false
    ) async throws -> FerryDatagramSocket {
        try EventLoop.shared.start()
        let socket: DatagramSocket = try await FerrySocketAddress.bind(address, port: port) { local in
            var options: [DatagramSocket.Option] = allowsBroadcast ? [.init(level: SOL_SOCKET, name: SO_BROADCAST)] : []
            if local.address.isIPv6 { options.append(.init(level: IPPROTO_IPV6, name: IPV6_V6ONLY, value: 0)) }
            return try DatagramSocket(at: local, options: options)
        }
        return FerryDatagramSocket(socket)
    }

    /// The bound address, including the port that the system chose.
    public var localAddress: FerrySocketAddress { socket.address }

    /// Sends one datagram. Throws `bodyTooLarge` above 65,507 bytes on IPv4 or 65,527 on IPv6.
    public func send(_ data: Data, to destination: FerrySocketAddress) async throws {
        try await socket.send(data, to: destination)
    }

    /// Replies to `datagram` from the local address that received it, which its sender expects on a multihomed machine.
    public func reply(_ data: Data, to datagram: FerryDatagram) async throws {
        let isScoped: Bool = datagram.replySource.map { $0.isIPv6 && $0.isLinkLocal } ?? false
        try await socket.send(
            data, to: datagram.source, interface: isScoped ? datagram.interface : 0, from: datagram.replySource)
    }

    /// The next datagram, or nil once the socket is closed. Throws `idleTimedOut` if none arrives within `timeout`.
    public func receive(timeout: Duration? = nil) async throws -> FerryDatagram? {
        try await socket.receive(timeout: timeout)
    }

    /// Makes an iterator over the datagrams to come.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(socket: self) }

    /// Closes the socket.
    public func close() { EventLoop.shared.enqueue { [socket] in socket.close() } }
}
