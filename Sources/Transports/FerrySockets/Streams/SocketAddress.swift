import FerryCore
import Glibc

/// Where a socket connects or listens.
package enum SocketAddress: Hashable, Sendable, CustomStringConvertible {
    case ip(FerryIPAddress, port: UInt16)
    /// A path, or after a leading NUL a name in Linux's abstract namespace.
    case unix(path: String)

    private static let maximumPathLength: Int = MemoryLayout.size(ofValue: sockaddr_un().sun_path) - 1

    /// A port on 127.0.0.1.
    package static func loopback(port: UInt16) -> SocketAddress {
        guard let address = FerryIPAddress(bytes: [127, 0, 0, 1]) else { preconditionFailure("Any four bytes will do") }
        return .ip(address, port: port)
    }

    /// Reads an IPv4 or IPv6 address that the system gave.
    package init?(_ address: UnsafePointer<sockaddr>) {
        let raw = UnsafeRawPointer(address)
        switch Int32(address.pointee.sa_family) {
        case AF_INET:
            let value: sockaddr_in = raw.loadUnaligned(as: sockaddr_in.self)
            guard let ip = withUnsafeBytes(of: value.sin_addr, { FerryIPAddress(bytes: $0) }) else { return nil }
            self = .ip(ip, port: UInt16(bigEndian: value.sin_port))
        case AF_INET6:
            let value: sockaddr_in6 = raw.loadUnaligned(as: sockaddr_in6.self)
            let bytes: [UInt8] = withUnsafeBytes(of: value.sin6_addr) { Array($0) }
            guard let ip = FerryIPAddress(bytes: bytes, scope: value.sin6_scope_id) else { return nil }
            self = .ip(ip, port: UInt16(bigEndian: value.sin6_port))
        default:
            return nil
        }
    }

    /// The address that `call` fills in, as `getsockname` and `accept` do.
    package init?(filledBy call: (UnsafeMutablePointer<sockaddr>, inout socklen_t) -> Void) {
        var storage: sockaddr_storage = sockaddr_storage()
        var size: socklen_t = socklen_t(MemoryLayout<sockaddr_storage>.size)
        let address: SocketAddress? = withUnsafeMutablePointer(to: &storage) { storage in
            storage.withMemoryRebound(to: sockaddr.self, capacity: 1) { pointer in
                call(pointer, &size)
                return SocketAddress(pointer)
            }
        }
        guard let address else { return nil }
        self = address
    }

    package var description: String {
        switch self {
        case .ip(let address, let port): address.isIPv6 ? "[\(address)]:\(port)" : "\(address):\(port)"
        case .unix(let path): path.printable
        }
    }

    /// Opens a non-blocking socket of this address's family, which no child process inherits.
    package func makeSocket(failing code: FerryError.Code, type: __socket_type = SOCK_STREAM) throws(FerryError)
        -> Int32
    {
        if case .unix(let path) = self, !(1...Self.maximumPathLength).contains(path.utf8.count) {
            throw FerryError(
                code, "The Unix socket path \(path.quoted) must have 1 to \(Self.maximumPathLength) bytes")
        }
        // The kernel would stop at the NUL, and reach another socket than the one that was named.
        if case .unix(let path) = self, path.utf8.first != 0, path.utf8.contains(0) {
            throw FerryError(code, "The Unix socket's path \(path.quoted) holds a NUL")
        }
        let family: Int32 = withSystemAddress { address, _ in Int32(address.pointee.sa_family) }
        let descriptor: Int32 = socket(
            family, Int32(type.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue), 0)
        guard descriptor >= 0 else {
            let status: Int32 = errno
            throw FerryError(code, "Cannot open a socket for \(self)", errno: status)
        }
        return descriptor
    }

    func withSystemAddress<Value>(_ body: (UnsafePointer<sockaddr>, socklen_t) -> Value) -> Value {
        func lend<Address>(_ address: Address, size: Int = MemoryLayout<Address>.size) -> Value {
            withUnsafePointer(to: address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, socklen_t(size)) }
            }
        }
        switch self {
        case .ip(let ip, let port) where ip.isIPv6:
            var address: sockaddr_in6 = sockaddr_in6()
            address.sin6_family = .init(AF_INET6)
            address.sin6_port = port.bigEndian
            address.sin6_scope_id = ip.scope
            withUnsafeMutableBytes(of: &address.sin6_addr) { $0.copyBytes(from: ip.bytes) }
            return lend(address)
        case .ip(let ip, let port):
            var address: sockaddr_in = sockaddr_in()
            address.sin_family = .init(AF_INET)
            address.sin_port = port.bigEndian
            withUnsafeMutableBytes(of: &address.sin_addr) { $0.copyBytes(from: ip.bytes) }
            return lend(address)
        case .unix(let path):
            let bytes: [UInt8] = Array(path.utf8.prefix(Self.maximumPathLength))
            var address: sockaddr_un = sockaddr_un()
            address.sun_family = .init(AF_UNIX)
            withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: bytes) }
            return lend(address, size: MemoryLayout<sa_family_t>.size + bytes.count)
        }
    }
}
