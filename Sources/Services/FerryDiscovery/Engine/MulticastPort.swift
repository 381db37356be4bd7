import FerryCore
import FerryReachability
import FerrySockets
import FoundationEssentials
import Glibc

/// Port 5353 on every link, shared with other programs.
///
/// The kernel delivers a multicast packet to every socket on a port, but a unicast packet to only one. So these sockets
/// are bound to the group addresses, where they take no packets from Avahi. Using one socket for each link and address
/// family also avoids the limit of 20 groups per socket.
@LoopActor
final class MulticastPort {
    private typealias Side = Link.Side

    /// The links that have a socket.
    private(set) var links: [Link] = []
    /// The latest error from opening a socket on a link.
    private(set) var failure: FerryError?
    private var sockets: [Side: DatagramSocket] = [:]
    /// The sockets for unicast packets to this machine, keyed by whether the family is IPv6.
    private var directSockets: [Bool: DatagramSocket] = [:]
    private let deliver: @LoopActor ([Arrival]) -> Void

    init(deliver: @escaping @LoopActor ([Arrival]) -> Void) { self.deliver = deliver }

    func setLinks(_ wanted: [Link]) {
        let sides = Set<Side>(wanted.flatMap { link in link.families.map { Side(link: link.index, isIPv6: $0) } })
        for side in sockets.keys where !sides.contains(side) { sockets.removeValue(forKey: side)?.close() }
        failure = nil
        for side in sides where sockets[side] == nil {
            do throws(FerryError) {
                let socket: DatagramSocket = try open(at: side.group)
                sockets[side] = socket
                try socket.setMembership(true, of: side.group.address, on: side.link)
            } catch {
                sockets.removeValue(forKey: side)?.close()
                failure = error
            }
        }
        links = wanted.filter { link in link.families.contains { sockets[Side(link: link.index, isIPv6: $0)] != nil } }
    }

    var takesUnicast: Bool { !directSockets.isEmpty }

    /// Starts receiving unicast packets on this machine's addresses, unless another program does (RFC 6762 15.1).
    func takeUnicast() {
        guard !takesUnicast, !links.isEmpty else { return }
        for own in links.flatMap(\.addresses) {
            guard let trial = try? DatagramSocket(at: FerrySocketAddress(own.address, port: Link.port)) else { return }
            trial.close()
        }
        for isIPv6 in [false, true] {
            directSockets[isIPv6] = try? open(at: FerrySocketAddress(.unspecified(isIPv6: isIPv6), port: Link.port))
        }
    }

    func leaveUnicast() {
        for socket in directSockets.values { socket.close() }
        directSockets = [:]
    }

    /// A packet that cannot be sent is treated as lost, which the protocol tolerates.
    func send(_ departure: Departure) {
        let data = Data(departure.message.bytes)
        for isIPv6 in departure.destination.map({ [$0.address.isIPv6] }) ?? [false, true] {
            let side = Side(link: departure.link, isIPv6: isIPv6)
            _ = try? sockets[side]?.sendNow(
                data, to: departure.destination ?? side.group, interface: side.link, from: departure.source)
        }
    }

    func close() {
        setLinks([])
        leaveUnicast()
    }

    private func open(at address: FerrySocketAddress) throws(FerryError) -> DatagramSocket {
        var options: [DatagramSocket.Option] = [
            .init(level: SOL_SOCKET, name: SO_REUSEADDR), .init(level: SOL_SOCKET, name: SO_RCVBUF, value: 1 << 20),
            .init(level: SOL_SOCKET, name: SO_SNDBUF, value: 1 << 20),
        ]
        // Some programs share the port only with `SO_REUSEPORT`. On a wildcard socket it would split unicast packets
        // between the programs.
        if address.address.isMulticast { options.append(.init(level: SOL_SOCKET, name: SO_REUSEPORT)) }
        if address.address.isIPv6 {
            options += [IPV6_MULTICAST_HOPS, IPV6_UNICAST_HOPS].map { .init(level: IPPROTO_IPV6, name: $0, value: 255) }
            options.append(.init(level: IPPROTO_IPV6, name: IPV6_V6ONLY))
        } else {
            options += [IP_MULTICAST_TTL, IP_TTL].map { .init(level: IPPROTO_IP, name: $0, value: 255) }
            options.append(.init(level: IPPROTO_IP, name: IP_MULTICAST_ALL, value: 0))
        }
        let socket = try DatagramSocket(at: address, options: options)
        socket.onReadable = { [weak self] in self?.read(socket) }
        return socket
    }

    private func read(_ socket: DatagramSocket) {
        var arrivals: [Arrival] = []
        defer { deliver(arrivals) }
        let isDirect: Bool = socket.address.address.isUnspecified
        for _ in 0..<32 {
            guard !socket.isClosed, let datagram = try? socket.receiveNow() else { return }
            guard let link = links.first(where: { $0.index == datagram.interface }), let target = datagram.destination,
                !isDirect || link.holds(target),
                let arrival = Arrival(
                    Array(datagram.data), on: link, from: datagram.source, to: isDirect ? target : nil)
            else { continue }
            arrivals.append(arrival)
        }
        // Continue in a new task, so that a packet flood cannot monopolize the event loop.
        Task { read(socket) }
    }
}

extension Link.Side {
    fileprivate var group: FerrySocketAddress {
        let bytes: [UInt8] = isIPv6 ? [0xFF, 2] + Array(repeating: 0, count: 13) + [0xFB] : [224, 0, 0, 251]
        let address: FerryIPAddress? = FerryIPAddress(bytes: bytes, scope: isIPv6 ? link : 0)
        return FerrySocketAddress(address ?? .unspecified(isIPv6: isIPv6), port: Link.port)
    }
}
