internal import CFerryLinux
import FerryCore
import Glibc

/// A TCP or Unix stream socket on the loop.
@LoopActor
package final class SocketStream: ByteStream, DescriptorWatcher, ConnectAttempt, ConnectedSocket {
    @exclusivity(unchecked) package var observer: (any StreamObserver)?
    package nonisolated let remoteAddress: SocketAddress
    @exclusivity(unchecked) package private(set) var mayBeReadable: Bool = false
    /// Whether the peer has closed its side or reset the connection. What it sent before may still be unread.
    package private(set) var isPeerDone: Bool = false

    /// The bytes that the kernel has taken so far.
    @exclusivity(unchecked) package private(set) var writtenByteCount: Int = 0
    /// Decides whether to wait for a response on this socket with `busyPoll`.
    @exclusivity(unchecked) package var pollPolicy = BusyPollPolicy()
    /// Called once, when it is closed.
    package var onClose: (@LoopActor () -> Void)?

    @exclusivity(unchecked) private var descriptor: WatchedDescriptor
    private var mayBeWritable: Bool = false
    private var trustsShortReads: Bool = true
    private var watchesWrites: Bool = true
    /// The kernel reports a reset only once, to the first call. Remember it, so a later read does not see a clean end.
    private var failure: Int32?
    private var severance: FerryError?

    /// Takes over a non-blocking socket.
    package init(owning descriptor: Int32, remoteAddress: SocketAddress) throws(FerryError) {
        self.descriptor = WatchedDescriptor(owning: descriptor)
        self.remoteAddress = remoteAddress
        if case .ip = remoteAddress {
            setOption(IPPROTO_TCP, TCP_NODELAY, to: 1)
            // Keeps a quiet stream's entry in a NAT alive, and finds a peer that has vanished.
            setOption(Int(SOL_SOCKET), SO_KEEPALIVE, to: 1)
            setOption(IPPROTO_TCP, TCP_KEEPIDLE, to: 60)
            setOption(IPPROTO_TCP, TCP_KEEPINTVL, to: 15)
        }
        try self.descriptor.watch(with: self)
    }

    /// Starts to connect. `pollConnect()` has the outcome once the observer is called.
    static func connecting(to address: SocketAddress, from local: FerryIPAddress?) throws(FerryError) -> SocketStream {
        let descriptor: Int32 = try address.makeSocket(failing: .cannotConnect)
        if let local { try bindOutgoing(descriptor, to: local) }
        let status: Int32 = address.withSystemAddress { Glibc.connect(descriptor, $0, $1) == 0 ? 0 : errno }
        guard status == 0 || status == EINPROGRESS else {
            Glibc.close(descriptor)
            throw FerryError(.cannotConnect, "Cannot connect to \(address)", errno: status)
        }
        return try SocketStream(owning: descriptor, remoteAddress: address)
    }

    /// Nil while it is still connecting.
    func pollConnect() -> Result<Void, FerryError>? {
        guard mayBeWritable else { return nil }
        var status: Int32 = 0
        var size: socklen_t = socklen_t(MemoryLayout<Int32>.size)
        getsockopt(descriptor.rawValue, SOL_SOCKET, SO_ERROR, &status, &size)
        // A reset comes only after a connection was made, and what the peer said before it can still be read.
        if status == ECONNRESET || status == EPIPE { failure = status }
        guard status != 0, failure == nil else { return .success(()) }
        return .failure(FerryError(.cannotConnect, "Cannot connect to \(remoteAddress)", errno: status))
    }

    package var socket: SocketStream { self }
    package var hasBufferedOutput: Bool { false }

    /// The user at the other end of a Unix socket.
    package var peerUser: UInt32? {
        // `struct ucred`, which Swift's Glibc module leaves out.
        var peer: (process: pid_t, user: uid_t, group: gid_t) = (0, 0, 0)
        var size: socklen_t = socklen_t(MemoryLayout.size(ofValue: peer))
        return getsockopt(descriptor.rawValue, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.user : nil
    }

    /// This end of an IP connection.
    package var localAddress: SocketAddress? { SocketAddress { getsockname(descriptor.rawValue, $0, &$1) } }

    /// The bytes in the kernel's send buffer that the peer has not acknowledged. While this falls, an upload is
    /// progressing.
    package var unsentByteCount: Int {
        var count: Int32 = 0
        return ioctl(descriptor.rawValue, UInt(SIOCOUTQ), &count) == 0 ? Int(count) : 0
    }

    package func descriptorIsReady(_ readiness: Readiness) {
        if readiness.isReadable { mayBeReadable = true }
        if readiness.isWritable { mayBeWritable = true }
        if readiness.isExceptional { trustsShortReads = false }
        if readiness.isPeerDone { isPeerDone = true }
        observer?.streamIsReady()
    }

    /// Keeps input from waking the loop's thread. Call it before the request is written, and `busyPoll` after.
    package func prepareForBusyPoll() {
        watchesWrites = false
        descriptor.setInterest(reading: false, writing: false)
    }

    /// Serves the socket on this thread until `isDone`, for a moment at most. Then the loop takes over again.
    package func busyPoll(until isDone: () -> Bool) {
        let succeeded: Bool = EventLoop.shared.spin(until: Uptime.now.after(BusyPollPolicy.timeLimit)) {
            if isDone() { return true }
            if let readiness = descriptor.inputReadiness { descriptorIsReady(readiness) }
            return false
        }
        pollPolicy.notePoll(succeeded: succeeded)
        resumeWatching()
    }

    private func resumeWatching() {
        // Asking whether a writable socket is writable would wake the loop at once.
        watchesWrites = !mayBeWritable
        descriptor.setInterest(reading: true, writing: watchesWrites)
    }

    /// Makes the next read ask the kernel, in case something came that the loop has not been told of yet.
    package func assumeReadable() { mayBeReadable = true }

    package func read(into buffer: UnsafeMutableRawBufferPointer) throws(FerryError) -> ReadOutcome {
        guard mayBeReadable else { return .wouldBlock }
        let count: Int = retryingInterrupts { recv(descriptor.rawValue, buffer.baseAddress, buffer.count, 0) }
        if count > 0 {
            // A short read means that the socket is drained, so skip the extra call that would return `EAGAIN`.
            if count < buffer.count, trustsShortReads { mayBeReadable = false }
            return .bytes(count)
        }
        if count < 0, errno == EAGAIN {
            mayBeReadable = false
            return .wouldBlock
        }
        if count < 0 { failure = failure ?? errno }
        if let failure { throw severance ?? FerryError(.connectionLost, "The connection was lost", errno: failure) }
        return .end(isVouchedFor: true)
    }

    /// Splices received bytes into an empty pipe, and returns the count. Nil means that the caller must use `read`.
    package func splice(into pipe: KernelPipe, upTo limit: Int) -> Int? {
        // `splice` would stop for good at urgent data.
        guard trustsShortReads else { return nil }
        let count: Int = pipe.fill(from: descriptor.rawValue, upTo: limit)
        guard count < 0 else { return count > 0 ? count : nil }
        switch errno {
        case EAGAIN:
            mayBeReadable = false
            return 0
        case EINVAL, ENOSYS, EPERM, EOPNOTSUPP: break  // A sandbox may lack or forbid the call.
        case let status: failure = failure ?? status
        }
        return nil
    }

    package func write(_ bytes: UnsafeRawBufferPointer) throws(FerryError) -> Int {
        guard mayBeWritable else { return 0 }
        let count: Int = retryingInterrupts {
            send(descriptor.rawValue, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL))
        }
        if count >= 0 {
            writtenByteCount += count
            return count
        }
        let status: Int32 = errno
        guard status == EAGAIN else {
            // EPIPE follows an orderly close by the peer, whose last bytes are therefore whole.
            if status != EPIPE { failure = failure ?? status }
            mayBeReadable = true
            trustsShortReads = false
            throw severance ?? FerryError(.connectionLost, "The connection was lost", errno: status)
        }
        mayBeWritable = false
        if !watchesWrites { resumeWatching() }
        return 0
    }

    package func finishWriting() { shutdown(descriptor.rawValue, Int32(SHUT_WR)) }

    /// Closes with a TCP reset, so that the peer cannot mistake partial data for a complete message.
    package func reset() {
        var option: linger = linger(l_onoff: 1, l_linger: 0)
        setsockopt(descriptor.rawValue, SOL_SOCKET, SO_LINGER, &option, socklen_t(MemoryLayout<linger>.size))
        close()
    }

    /// Resets the connection under its owner, whose next read or write throws `error`.
    package func sever(with error: FerryError) {
        guard descriptor.rawValue >= 0 else { return }
        let owner: (any StreamObserver)? = observer
        severance = error
        isPeerDone = true
        reset()
        observer = owner
        owner?.streamIsReady()
    }

    /// A TCP connection is tied to its local address.
    package func migrate() -> Bool { false }

    package func close() {
        descriptor.close()
        onClose.take()?()
        // Later calls then fail on the closed descriptor instead of waiting forever.
        mayBeReadable = true
        mayBeWritable = true
        observer = nil
    }

    private func setOption(_ level: Int, _ name: Int32, to value: Int32) {
        var value: Int32 = value
        setsockopt(descriptor.rawValue, Int32(level), name, &value, socklen_t(MemoryLayout<Int32>.size))
    }
}
