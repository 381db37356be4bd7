import Foundation

/// A loopback TCP port that the kernel gives to nobody else while this object lives.
///
/// It is bound but not listening, so connections to it are refused until a server that sets `SO_REUSEADDR`, as
/// nearly all do, listens there. Unlike a port found and then closed, it cannot be lost in between.
package final class ReservedPort: Sendable {
    package let number: Int
    /// Whether the port is held on ::1 too. False on a machine without IPv6.
    package let hasIPv6: Bool
    private let sockets: [Int32]

    package init() throws {
        for _ in 0..<100 {
            let first = try Self.bound(to: Self.ipv4(port: 0), family: AF_INET).get()
            var address = sockaddr_in()
            var length = socklen_t(MemoryLayout.size(ofValue: address))
            _ = withUnsafeMutablePointer(to: &address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { getsockname(first, $0, &length) }
            }
            var twin = sockaddr_in6()
            twin.sin6_family = sa_family_t(AF_INET6)
            twin.sin6_port = address.sin_port
            twin.sin6_addr = in6addr_loopback
            let second = Self.bound(to: twin, family: AF_INET6)
            if case .failure(POSIXError.EADDRINUSE) = second {
                close(first)
                continue
            }
            number = Int(address.sin_port.bigEndian)
            sockets = [first, try? second.get()].compactMap { $0 }
            hasIPv6 = sockets.count == 2
            return
        }
        throw FixtureError("no port is free on both loopback addresses")
    }

    deinit { for socket in sockets { close(socket) } }

    /// Whether a connection to 127.0.0.1 is accepted. The server sees it open and close.
    package var isListening: Bool {
        let probe = socket(AF_INET, Self.streamType, 0)
        defer { close(probe) }
        return Self.withAddress(Self.ipv4(port: number)) { connect(probe, $0, $1) } == 0
    }

    private static let streamType: Int32 = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)

    private static func ipv4(port: Int) -> sockaddr_in {
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_port = UInt16(port).bigEndian
        address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
        return address
    }

    private static func bound(to address: some Any, family: Int32) -> Result<Int32, POSIXError> {
        let descriptor = socket(family, streamType, 0)
        guard descriptor >= 0, withAddress(address, { bind(descriptor, $0, $1) }) == 0 else {
            let error = POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO)
            if descriptor >= 0 { close(descriptor) }
            return .failure(error)
        }
        // Set after binding, so that the bind itself shares with nobody.
        var enabled: Int32 = 1
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &enabled, socklen_t(MemoryLayout<Int32>.size))
        return .success(descriptor)
    }

    private static func withAddress<Address>(
        _ address: Address, _ body: (UnsafePointer<sockaddr>, socklen_t) -> Int32
    ) -> Int32 {
        withUnsafePointer(to: address) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, socklen_t(MemoryLayout<Address>.size)) }
        }
    }
}
