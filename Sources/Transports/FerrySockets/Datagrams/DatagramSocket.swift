import FerryCore
import FoundationEssentials
import Glibc

/// A UDP socket on the loop. It lives until `close()`.
@LoopActor
package final class DatagramSocket: DescriptorWatcher {
    /// A socket option whose value is an integer.
    package struct Option: Sendable {
        let level: Int32
        let name: Int32
        let value: Int32

        package init(level: some BinaryInteger, name: Int32, value: Int32 = 1) {
            self.level = Int32(level)
            self.name = name
            self.value = value
        }
    }

    /// Holds the largest datagram, so none is ever cut.
    private static let payload: UnsafeMutableRawBufferPointer = .allocate(byteCount: 64 << 10, alignment: 16)
    private static let control: UnsafeMutableRawBufferPointer = .allocate(byteCount: 256, alignment: 16)

    /// Where it is bound, with the port that the system chose in place of 0.
    package nonisolated let address: FerrySocketAddress
    /// Called when datagrams have come. It is not called again for them: receive until there is none.
    package var onReadable: (@LoopActor () -> Void)?

    private var descriptor: WatchedDescriptor
    private var observers = Observers()
    private var callCount: Int = 0

    /// Binds to `address`, after setting `options`.
    package init(at address: FerrySocketAddress, options: [Option] = []) throws(FerryError) {
        let socket: Int32 = try address.system.makeSocket(failing: .cannotListen, type: SOCK_DGRAM)
        // An IPv6 socket takes IPv4's options too, for the IPv4 datagrams that it gets.
        var all: [Option] = [Option(level: IPPROTO_IP, name: IP_PKTINFO), Option(level: IPPROTO_IP, name: IP_RECVTTL)]
        if address.address.isIPv6 {
            all += [IPV6_RECVPKTINFO, IPV6_RECVHOPLIMIT].map { Option(level: IPPROTO_IPV6, name: $0) }
        }
        let isSet: Bool = (all + options).allSatisfy { option in
            withUnsafeBytes(of: option.value) {
                setsockopt(socket, option.level, option.name, $0.baseAddress, socklen_t($0.count)) == 0
            }
        }
        let status: Int32 = isSet ? address.system.withSystemAddress { bind(socket, $0, $1) == 0 ? 0 : errno } : errno
        guard status == 0 else {
            Glibc.close(socket)
            throw FerryError(.cannotListen, "Cannot bind UDP to \(address)", errno: status)
        }
        self.address = FerrySocketAddress(SocketAddress { getsockname(socket, $0, &$1) }) ?? address
        descriptor = WatchedDescriptor(owning: socket)
        try descriptor.watch(with: self)
    }

    package var isClosed: Bool { descriptor.rawValue < 0 }

    package func set(_ option: Option) throws(FerryError) {
        let value: [UInt8] = withUnsafeBytes(of: option.value) { Array($0) }
        try set(level: option.level, name: option.name, to: value, "Cannot set a socket option")
    }

    /// Joins or leaves a multicast group on the interface with that index.
    package func setMembership(_ isMember: Bool, of group: FerryIPAddress, on interface: UInt32) throws(FerryError) {
        let index: [UInt8] = withUnsafeBytes(of: interface) { Array($0) }
        let failure: String = "Cannot \(isMember ? "join" : "leave") the group \(group)"
        if group.isIPv6 {
            let name: Int32 = isMember ? IPV6_JOIN_GROUP : IPV6_LEAVE_GROUP
            try set(level: Int32(IPPROTO_IPV6), name: name, to: group.bytes + index, failure)
        } else {
            let name: Int32 = isMember ? IP_ADD_MEMBERSHIP : IP_DROP_MEMBERSHIP
            try set(level: Int32(IPPROTO_IP), name: name, to: group.bytes + [0, 0, 0, 0] + index, failure)
        }
    }

    /// The next datagram, or nil if none is waiting.
    package func receiveNow() throws(FerryError) -> FerryDatagram? {
        var message: msghdr = msghdr()
        var vector: iovec = iovec(iov_base: Self.payload.baseAddress, iov_len: Self.payload.count)
        var (count, status): (Int, Int32) = (0, 0)
        let sender: SocketAddress? = SocketAddress { name, size in
            withUnsafeMutablePointer(to: &vector) { vector in
                message.msg_name = UnsafeMutableRawPointer(name)
                message.msg_namelen = size
                message.msg_iov = vector
                message.msg_iovlen = 1
                message.msg_control = Self.control.baseAddress
                message.msg_controllen = Self.control.count
                count = retryingInterrupts { recvmsg(descriptor.rawValue, &message, 0) }
                status = errno
            }
        }
        guard count >= 0, let source = FerrySocketAddress(sender) else {
            if status == EAGAIN { return nil }
            throw FerryError(.connectionLost, "Cannot receive on \(address)", errno: status)
        }
        var datagram = FerryDatagram(
            data: Data(UnsafeRawBufferPointer(Self.payload).head(count)), source: source)
        PacketInfo.read(UnsafeRawBufferPointer(Self.control).head(message.msg_controllen), into: &datagram)
        return datagram
    }

    /// Sends one datagram, by the interface with that index unless it is 0. Returns false if there is no room for it.
    @discardableResult
    package func sendNow(
        _ data: Data, to destination: FerrySocketAddress, interface: UInt32 = 0, from source: FerryIPAddress? = nil
    ) throws(FerryError) -> Bool {
        var control: [UInt8] = PacketInfo.message(
            isIPv6: destination.address.isIPv6, interface: interface, source: source)
        let socket: Int32 = descriptor.rawValue
        let status: Int32 = data.withUnsafeBytes { bytes in
            var vector: iovec = iovec(iov_base: .init(mutating: bytes.baseAddress), iov_len: bytes.count)
            return withUnsafeMutablePointer(to: &vector) { vector in
                control.withUnsafeMutableBytes { control in
                    destination.system.withSystemAddress { name, size in
                        var message: msghdr = msghdr(
                            msg_name: .init(mutating: name), msg_namelen: size, msg_iov: vector, msg_iovlen: 1,
                            msg_control: control.baseAddress, msg_controllen: control.count, msg_flags: 0)
                        return retryingInterrupts { sendmsg(socket, &message, 0) } >= 0 ? 0 : errno
                    }
                }
            }
        }
        guard status != 0, status != EAGAIN else { return status == 0 }
        let code: FerryError.Code = status == EMSGSIZE ? .bodyTooLarge : .cannotConnect
        throw FerryError(code, "Cannot send \(data.count) bytes to \(destination)", errno: status)
    }

    /// The next datagram, or nil once closed. Throws `idleTimedOut` if none comes in `timeout`.
    package func receive(timeout: Duration? = nil) async throws -> FerryDatagram? {
        let deadline: Uptime = Uptime.now.after(timeout)
        try await shareTheLoop()
        while !isClosed {
            if let datagram = try receiveNow() { return datagram }
            guard Uptime.now < deadline else {
                throw FerryError(.idleTimedOut, "No datagram arrived within \((timeout ?? .zero).spelledOut)")
            }
            try await observers.add().value(until: deadline)
        }
        return nil
    }

    /// As `sendNow`, but waits for room.
    package func send(
        _ data: Data, to destination: FerrySocketAddress, interface: UInt32 = 0, from source: FerryIPAddress? = nil
    ) async throws {
        try await shareTheLoop()
        while !isClosed {
            if try sendNow(data, to: destination, interface: interface, from: source) { return }
            try await observers.add().value()
        }
        throw FerryError(.connectionLost, "The socket has been closed")
    }

    package func descriptorIsReady(_ readiness: Readiness) {
        observers.take().notify()
        if readiness.isReadable { onReadable?() }
    }

    package func close() {
        descriptor.close()
        onReadable = nil
        observers.take().notify()
    }

    private func set(level: Int32, name: Int32, to value: [UInt8], _ failure: String) throws(FerryError) {
        guard setsockopt(descriptor.rawValue, level, name, value, socklen_t(value.count)) == 0 else {
            throw FerryError(.cannotListen, failure, errno: errno)
        }
    }

    /// A flood must not keep the loop to itself.
    private func shareTheLoop() async throws {
        try Task.checkCancellation()
        callCount += 1
        if callCount.isMultiple(of: 16) { await Task.yield() }
    }
}
