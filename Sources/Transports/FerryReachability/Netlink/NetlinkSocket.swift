import FerryCore
import Glibc

/// Asks the kernel over rtnetlink. Its calls block while another program reconfigures the network.
final class NetlinkSocket {
    private let descriptor: Int32
    private var sequence: UInt32 = 0
    /// The kernel fills no more than 32 KiB of a datagram, unless one link needs more.
    private var buffer: [UInt8] = Array(repeating: 0, count: 64 << 10)

    init() throws(FerryError) { descriptor = try Self.open(groups: 0) }

    deinit { close(descriptor) }

    /// Opens a non-blocking socket that subscribes to the multicast `groups`, given as a mask.
    static func open(groups: UInt32) throws(FerryError) -> Int32 {
        let type: UInt32 = SOCK_RAW.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
        let descriptor: Int32 = socket(AF_NETLINK, Int32(type), 0)
        guard descriptor >= 0 else { throw failure(errno) }
        // A sockaddr_nl: the family, padding, a port of the kernel's choice, and the groups.
        let address: [UInt8] = UInt16(AF_NETLINK).nativeBytes + [0, 0, 0, 0, 0, 0] + groups.nativeBytes
        let status: Int32 = address.withUnsafeBytes {
            bind(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count)) == 0
                ? 0 : errno
        }
        guard status == 0 else {
            close(descriptor)
            throw failure(status)
        }
        return descriptor
    }

    /// Dumps every object of one kind. A dump that a change interrupted may have gaps, and is repeated.
    func list(_ question: NetlinkMessage) throws(FerryError) -> [NetlinkMessage] {
        var answers: [NetlinkMessage] = []
        // If every attempt is interrupted, the notifications for those changes make the caller read again.
        for _ in 0..<4 {
            answers = try ask(question)
            if !answers.contains(where: { $0.flags & NetlinkMessage.Flag.dumpInterrupted != 0 }) { break }
        }
        return answers
    }

    /// The route to `address`, or nil if there is none.
    func route(to address: FerryIPAddress, by interface: UInt32? = nil) throws(FerryError) -> NetworkState.Route? {
        do {
            return try ask(.findRoute(to: address, by: interface)).first?.route
        } catch {
            // A blackhole gives EINVAL, a prohibition EACCES, and a kernel without IPv6 EOPNOTSUPP.
            let noRoute: [Int32?] = [ENETUNREACH, EHOSTUNREACH, ENETDOWN, ENODEV, EINVAL, EACCES, EAFNOSUPPORT]
            guard noRoute.contains(error.errno) || (address.isIPv6 && error.errno == EOPNOTSUPP) else { throw error }
            return nil
        }
    }

    private func ask(_ question: NetlinkMessage) throws(FerryError) -> [NetlinkMessage] {
        var question: NetlinkMessage = question
        sequence &+= 1
        question.sequence = sequence
        let bytes: [UInt8] = question.bytes
        guard retryingInterrupts({ send(descriptor, bytes, bytes.count, 0) }) >= 0 else { throw Self.failure(errno) }
        var answers: [NetlinkMessage] = []
        while true {
            // The kernel produces each part of its reply during the previous call, so this never has to wait.
            let count: Int = retryingInterrupts { [size = buffer.count] in
                recv(descriptor, &buffer, size, Int32(MSG_TRUNC))
            }
            guard count >= 0, count <= buffer.count else { throw Self.failure(count < 0 ? errno : EMSGSIZE) }
            for answer in NetlinkMessage.split(Array(buffer[..<count])[...]) where answer.sequence == sequence {
                if answer.kind == NetlinkMessage.Kind.error || answer.kind == NetlinkMessage.Kind.done {
                    if let status = answer.payload.number(Int32.self), status < 0 { throw Self.failure(0 &- status) }
                    return answers
                }
                answers.append(answer)
                if answer.flags & NetlinkMessage.Flag.multipart == 0 { return answers }
            }
        }
    }

    private static func failure(_ status: Int32) -> FerryError {
        FerryError(.networkStateUnavailable, "Cannot read the network's state over netlink", errno: status)
    }
}
