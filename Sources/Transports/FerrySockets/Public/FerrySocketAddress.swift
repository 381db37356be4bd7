import FerryCore
import Glibc

/// An IP address and a port.
public struct FerrySocketAddress: Hashable, Sendable, CustomStringConvertible {
    /// The address.
    public var address: FerryIPAddress

    /// The port.
    public var port: UInt16

    /// Joins an address and a port.
    public init(_ address: FerryIPAddress, port: UInt16) {
        self.address = address
        self.port = port
    }

    /// Such as "192.0.2.1:80" or "[2001:db8::1]:80".
    public var description: String { system.description }

    package init?(_ system: SocketAddress?) {
        guard case .ip(let address, let port) = system else { return nil }
        self.init(address.unmapped, port: port)
    }

    package var system: SocketAddress { .ip(address, port: port) }

    /// Opens a socket on `address`, or with none on every address of both families, or of IPv4 where IPv6 is off.
    @LoopActor
    static func bind<Socket: Sendable>(
        _ address: FerryIPAddress?, port: UInt16, _ open: @LoopActor @Sendable (FerrySocketAddress) throws -> Socket
    ) throws -> Socket {
        do {
            return try open(FerrySocketAddress(address ?? .unspecified(isIPv6: true), port: port))
        } catch let error as FerryError where address == nil && error.errno == EAFNOSUPPORT {
            return try open(FerrySocketAddress(.unspecified(isIPv6: false), port: port))
        }
    }
}
