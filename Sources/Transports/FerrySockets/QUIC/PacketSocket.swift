#if FERRY_HTTP3
    internal import CFerryUDP
    import FerryCore
    import Glibc

    /// A connected UDP socket that carries QUIC packets, many to a system call. It lives until `close()`.
    @LoopActor
    final class PacketSocket: DescriptorWatcher {
        /// All sockets share these buffers, because they hold nothing between calls.
        private static let slots: UnsafeMutableRawPointer = .allocate(
            byteCount: ferry_udp_batch_size * ferry_udp_slot_size, alignment: 16)
        private static let messages: UnsafeMutablePointer<ferry_udp_message> = .allocate(capacity: ferry_udp_batch_size)

        let localAddress: SocketAddress
        let remoteAddress: SocketAddress
        var onReady: (@LoopActor () -> Void)?
        private(set) var mayBeReadable: Bool = false
        /// The `errno` of the latest call that failed, such as the `ECONNREFUSED` that an ICMP message leaves.
        private(set) var lastError: Int32?

        private var descriptor: WatchedDescriptor
        /// Packets for which the kernel had no room.
        private var backlog: (bytes: [UInt8], segmentSize: Int)?
        private var canSegment: Bool = true

        init(connectedTo address: SocketAddress, from local: FerryIPAddress?) throws(FerryError) {
            let socket: Int32 = try address.makeSocket(failing: .cannotConnect, type: SOCK_DGRAM)
            if let local { try bindOutgoing(socket, to: local) }
            ferry_udp_configure(socket)
            let status: Int32 = address.withSystemAddress { connect(socket, $0, $1) == 0 ? 0 : errno }
            guard status == 0, let own = SocketAddress(filledBy: { getsockname(socket, $0, &$1) }) else {
                Glibc.close(socket)
                throw FerryError(.cannotConnect, "Cannot connect to \(address) over UDP", errno: status)
            }
            localAddress = own
            remoteAddress = address
            descriptor = WatchedDescriptor(owning: socket)
            try descriptor.watch(with: self)
            // Every datagram that leaves would report the socket writable again.
            descriptor.setInterest(reading: true, writing: false)
        }

        func descriptorIsReady(_ readiness: Readiness) {
            if readiness.isReadable { mayBeReadable = true }
            onReady?()
        }

        /// Whether a datagram is waiting. It stays in the socket.
        func peek() -> Bool {
            guard mayBeReadable else { return false }
            if recv(descriptor.rawValue, nil, 0, Int32(MSG_PEEK)) >= 0 { return true }
            if errno != EAGAIN { lastError = errno }
            return false
        }

        /// Hands over one batch of the datagrams that are waiting. Returns whether there were any.
        func receive(_ handle: (UnsafeRawBufferPointer) throws(FerryError) -> Void) throws(FerryError) -> Bool {
            let count = Int(ferry_udp_receive(descriptor.rawValue, Self.slots, Self.messages))
            guard count >= 0 else {
                if count == -EAGAIN { mayBeReadable = false } else { lastError = Int32(-count) }
                return false
            }
            // A short batch means that the socket is drained, so skip the extra call that would return `EAGAIN`.
            if count < ferry_udp_batch_size { mayBeReadable = false }
            for index in 0..<count {
                let message: ferry_udp_message = Self.messages[index]
                let bytes = UnsafeRawBufferPointer(
                    start: Self.slots + index * ferry_udp_slot_size, count: message.count)
                for start in stride(from: 0, to: bytes.count, by: message.segment_size) {
                    try handle(bytes.skipping(start).head(min(message.segment_size, bytes.count - start)))
                }
            }
            return count > 0
        }

        /// Sends what was held back. Returns whether the socket takes more.
        func flush() -> Bool {
            guard let held = backlog.take() else { return true }
            held.bytes.withUnsafeBytes { send($0, segmentSize: held.segmentSize) }
            if backlog == nil { descriptor.setInterest(reading: true, writing: false) }
            return backlog == nil
        }

        /// Sends datagrams of `segmentSize` bytes. One that cannot be sent counts as lost, and QUIC makes up for it.
        func send(_ bytes: UnsafeRawBufferPointer, segmentSize: Int) {
            var rest: UnsafeRawBufferPointer = bytes
            while !rest.isEmpty {
                let count: Int = canSegment ? rest.count : min(rest.count, segmentSize)
                switch -ferry_udp_send(descriptor.rawValue, rest.baseAddress, count, segmentSize) {
                case 0:
                    break
                case EAGAIN:
                    backlog = (Array(rest), segmentSize)
                    return descriptor.setInterest(reading: true, writing: true)
                case EIO where count > segmentSize, EINVAL where count > segmentSize:
                    // The interface or the kernel has no segmentation offload.
                    canSegment = false
                    continue
                case let status:
                    lastError = status
                }
                rest = rest.skipping(count)
            }
        }

        func close() {
            descriptor.close()
            onReady = nil
        }
    }
#endif
