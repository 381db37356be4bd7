import FerryCore
import FoundationEssentials

/// A stream for async code: handshakes, servers and WebSockets. One task may read while another writes.
///
/// Every wait ends when its task is cancelled or the socket is closed. Dropping it closes the stream.
@LoopActor
package final class AsyncSocket {
    /// The stream's observer. A separate object, as the loop would otherwise keep the socket from being dropped.
    private final class Waker: StreamObserver {
        var onPeerDone: (@LoopActor () -> Void)?
        weak var socket: SocketStream?
        private var waiters: [UnsafeContinuation<Void, Never>] = []
        /// Serves every wait, as moving a timer costs far less than making one.
        private var timer: LoopTimer?

        func streamIsReady() {
            wakeAll()
            if onPeerDone != nil, socket?.isPeerDone == true { onPeerDone.take()?() }
        }

        /// May return early, when another waiter's time is up or its task is cancelled.
        func wait(until deadline: Uptime) async {
            if timer == nil, deadline != .never { timer = LoopTimer { [weak self] in self?.wakeAll() } }
            if let timer { timer.schedule(at: waiters.isEmpty ? deadline : min(deadline, timer.deadline)) }
            await withTaskCancellationHandler {
                await withUnsafeContinuation { waiters.append($0) }
            } onCancel: {
                EventLoop.shared.enqueue { self.wakeAll() }
            }
        }

        func retire() {
            timer.take()?.cancel()
            onPeerDone = nil
            wakeAll()
        }

        private func wakeAll() {
            for waiter in waiters { waiter.resume() }
            waiters.removeAll(keepingCapacity: true)
        }
    }

    private static let scratch: UnsafeMutableRawBufferPointer = .allocate(byteCount: 256 << 10, alignment: 16)

    package let stream: any ByteStream
    /// Whether the end that `read` reported was vouched for. See `ReadOutcome.end`.
    package private(set) var isEndVouchedFor: Bool = false

    private let waker = Waker()
    private var pushedBack = Data()
    private var ownsStream: Bool = true
    private var callsSinceWait: Int = 0

    package init(_ stream: any ByteStream) {
        self.stream = stream
        waker.socket = stream.socket
        stream.observer = waker
    }

    deinit {
        guard ownsStream else { return }
        EventLoop.shared.enqueue { [stream, waker] in
            stream.close()
            waker.retire()
        }
    }

    /// Called once when the peer closes its side or resets, even while nobody reads.
    package var onPeerDone: (@LoopActor () -> Void)? {
        get { waker.onPeerDone }
        set { if stream.socket.isPeerDone { newValue?() } else { waker.onPeerDone = newValue } }
    }

    /// The next bytes, at most `limit` of them, or nil at the end. Throws `idleTimedOut` if none come in `timeout`.
    package func read(upTo limit: Int = .max, timeout: Duration? = nil) async throws -> Data? {
        if !pushedBack.isEmpty {
            defer { pushedBack = pushedBack.dropFirst(limit) }
            return Data(pushedBack.prefix(limit))
        }
        let buffer: UnsafeMutableRawBufferPointer = .init(rebasing: Self.scratch.prefix(max(limit, 1)))
        let deadline: Uptime = Uptime.now.after(timeout)
        try await shareTheLoop()
        while true {
            switch try stream.read(into: buffer) {
            case .bytes(let count):
                return buffer.baseAddress.map { Data(bytes: $0, count: count) }
            case .end(let isVouchedFor):
                isEndVouchedFor = isVouchedFor
                return nil
            case .wouldBlock:
                try await waitForChange(until: deadline, timeout: timeout)
            }
        }
    }

    /// Reads `count` bytes and no more. Throws `connectionLost` if the stream ends first.
    package func read(exactly count: Int, timeout: Duration? = nil) async throws -> Data {
        var bytes = Data()
        while bytes.count < count {
            guard let chunk = try await read(upTo: count - bytes.count, timeout: timeout) else {
                throw FerryError(.connectionLost, "The peer closed the connection in the middle of a message")
            }
            bytes.append(chunk)
        }
        return bytes
    }

    package var hasUnreadBytes: Bool { !pushedBack.isEmpty }

    /// Puts bytes back, for the next read.
    package func unread(_ bytes: Data) { pushedBack = pushedBack.isEmpty ? bytes : bytes + pushedBack }

    /// Returns when the kernel has all of `data`. Throws `idleTimedOut` if the peer takes nothing for `timeout`.
    package func write(_ data: Data, timeout: Duration? = nil) async throws {
        var rest: Data = data
        var deadline: Uptime = Uptime.now.after(timeout)
        try await shareTheLoop()
        repeat {
            let count: Int = try rest.withUnsafeBytes { try stream.write($0) }
            rest = rest.dropFirst(count)
            if count > 0 {
                deadline = Uptime.now.after(timeout)
            } else if !rest.isEmpty || stream.hasBufferedOutput {
                try await waitForChange(until: deadline, timeout: timeout)
            }
        } while !rest.isEmpty || stream.hasBufferedOutput
    }

    /// Waits until the stream may be ready. Throws `idleTimedOut` if `deadline` has passed.
    package func waitForChange(until deadline: Uptime = .never, timeout: Duration? = nil) async throws {
        guard deadline == .never || Uptime.now < deadline else {
            throw FerryError(
                .idleTimedOut, "The peer neither sent nor accepted any data for \((timeout ?? .zero).spelledOut)")
        }
        callsSinceWait = 0
        await waker.wait(until: deadline)
        try Task.checkCancellation()
    }

    /// Hands the stream to its next owner, such as TLS after a proxy's handshake.
    package func detach() -> any ByteStream {
        ownsStream = false
        stream.observer = nil
        waker.retire()
        return stream
    }

    package func close() {
        guard ownsStream else { return }
        ownsStream = false
        stream.close()
        waker.retire()
    }

    /// Ends our side, and discards what the peer still sends for at most `limit` before closing.
    ///
    /// Closing with unread input sends a reset, which can destroy our last bytes before they are read (RFC 9112 9.6).
    package func closeGently(within limit: Duration) async {
        defer { close() }
        let deadline: Uptime = Uptime.now.after(limit)
        stream.finishWriting()
        while Uptime.now < deadline, (try? await read(timeout: deadline - .now)) != nil {}
    }

    /// Closes with a reset, and over TLS without `close_notify`.
    package func reset() {
        if ownsStream { stream.socket.reset() }
        close()
    }

    /// For an owner who waits for the peer by other means.
    package func noteWait() { callsSinceWait = 0 }

    /// A peer that never makes us wait must not keep the loop to itself.
    package func shareTheLoop() async throws {
        try Task.checkCancellation()
        callsSinceWait += 1
        if callsSinceWait.isMultiple(of: 16) { await Task.yield() }
    }
}
