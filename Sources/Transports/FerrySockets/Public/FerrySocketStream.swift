import FerryCore
import FoundationEssentials

/// A connection that carries bytes both ways: TCP or a Unix socket, with or without TLS.
///
/// ```swift
/// let stream = try await FerrySocketStream.connect(to: "example.com", port: 993, tls: FerryTLSConfiguration())
/// try await stream.write(Data("a1 LOGOUT\r\n".utf8))
/// for try await chunk in stream { print(chunk.count) }
/// ```
///
/// One task may read while others write. Every wait ends when its task is cancelled or the stream is closed.
/// Releasing the stream closes it.
public final class FerrySocketStream: AsyncSequence, Sendable {
    /// Yields bytes as they arrive.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let stream: FerrySocketStream

        /// The next bytes, or nil at the end.
        @concurrent public mutating func next() async throws -> Data? { try await stream.read() }
    }

    /// The local address; nil on a Unix socket.
    public let localAddress: FerrySocketAddress?

    /// The peer's address; nil on a Unix socket.
    public let remoteAddress: FerrySocketAddress?

    @LoopActor private var socket: AsyncSocket
    @LoopActor private var isClosed: Bool = false
    @LoopActor private var handshake: Task<TLSStream, any Error>?
    @LoopActor private var readerCount: Int = 0
    @LoopActor private var isWriting: Bool = false
    @LoopActor private var waitingWriters = Queue<Promise<Void>>()

    @LoopActor package convenience init(_ stream: any ByteStream) { self.init(socket: AsyncSocket(stream)) }

    @LoopActor package init(socket: AsyncSocket) {
        localAddress = FerrySocketAddress(socket.stream.socket.localAddress)
        remoteAddress = FerrySocketAddress(socket.stream.socket.remoteAddress)
        self.socket = socket
    }

    /// The protocol that was negotiated with ALPN.
    public var applicationProtocol: String? {
        get async { await onLoop { (socket.stream as? TLSStream)?.applicationProtocol } }
    }

    /// Makes an iterator over the bytes that have not been read yet.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(stream: self) }

    /// Returns up to `limit` bytes, or nil once the peer has finished writing.
    ///
    /// Throws `idleTimedOut` if nothing arrives within `timeout`. No data is lost on a timeout or cancellation. A TLS
    /// stream that ends without `close_notify` may have been truncated by an attacker, and throws `connectionLost`.
    ///
    /// One call returns at most 256 KiB.
    public func read(upTo limit: Int = .max, timeout: Duration? = nil) async throws -> Data? {
        guard limit > 0 else {
            throw FerryError(.invalidRequest, "The read limit must be at least 1 byte, not \(limit)")
        }
        return try await reading { try await nextChunk(upTo: limit, timeout: timeout) }
    }

    /// Reads exactly `count` bytes. If the stream ends first, it throws `connectionLost`, and the bytes that did arrive
    /// can still be read.
    ///
    /// The bytes are buffered in memory, so validate any length that came from the peer.
    public func read(exactly count: Int, timeout: Duration? = nil) async throws -> Data {
        guard count >= 0 else { throw FerryError(.invalidRequest, "Cannot read \(count) bytes") }
        return try await reading {
            var bytes = Data()
            do {
                while bytes.count < count {
                    guard let chunk = try await nextChunk(upTo: count - bytes.count, timeout: timeout) else {
                        throw FerryError(.connectionLost, "The stream ended after \(bytes.count) of \(count) bytes")
                    }
                    bytes.append(chunk)
                }
                return bytes
            } catch {
                socket.unread(bytes)
                throw error
            }
        }
    }

    /// Writes `data`, and returns when the kernel has accepted all of it. Concurrent writes never interleave.
    ///
    /// Throws `idleTimedOut` if the peer accepts nothing for `timeout`. A timeout or cancellation resets the
    /// connection, because `data` may have been partly sent.
    public func write(_ data: Data, timeout: Duration? = nil) async throws {
        try await writing {
            do {
                try await socket.write(data, timeout: timeout)
            } catch {
                // What a peer sent before it went can still be read.
                if (error as? FerryError)?.code != .connectionLost {
                    socket.reset()
                    isClosed = true
                }
                throw error
            }
        }
    }

    /// Half-closes the connection: tells the peer that nothing more will be written. You can still read.
    public func finishWriting() async throws { try await writing { socket.stream.finishWriting() } }

    /// Closes the connection. Reads and writes, under way or later, throw `connectionLost`.
    public func close() {
        EventLoop.shared.enqueue {
            self.isClosed = true
            self.handshake?.cancel()
            self.socket.close()
        }
    }

    /// Replaces the stream with TLS over it. If `start` fails the stream is closed.
    @LoopActor func secure(
        timeout: Duration?, _ start: @escaping @LoopActor @Sendable (any ByteStream) async throws -> TLSStream
    ) async throws {
        try checkUsable()
        guard readerCount == 0, !isWriting else {
            throw FerryError(.invalidRequest, "TLS cannot start while the stream is being read or written")
        }
        do {
            // Bytes that came in the clear must not pass for ones that TLS vouches for.
            guard !socket.hasUnreadBytes else {
                throw FerryError(.tlsFailed, "Cannot start TLS with plaintext still unread")
            }
            let plain: any ByteStream = socket.detach()
            let task: Task<TLSStream, any Error> = Task { try await start(plain) }
            handshake = task
            defer { handshake = nil }
            socket = AsyncSocket(try await task.value(within: timeout, doing: "The TLS handshake"))
            guard !isClosed else { throw Self.closed }
        } catch {
            defer { isClosed = true }
            socket.close()
            throw isClosed ? Self.closed : error
        }
    }

    private static var closed: FerryError { FerryError(.connectionLost, "The stream has been closed") }

    @LoopActor private func onLoop<Value: Sendable>(_ body: @LoopActor () -> Value) -> Value { body() }

    @LoopActor private func checkUsable() throws {
        try Task.checkCancellation()
        guard !isClosed else { throw Self.closed }
        guard handshake == nil else { throw FerryError(.invalidRequest, "The TLS handshake is still under way") }
    }

    @LoopActor private func nextChunk(upTo limit: Int, timeout: Duration?) async throws -> Data? {
        if let chunk = try await socket.read(upTo: limit, timeout: timeout) { return chunk }
        guard socket.isEndVouchedFor else {
            throw FerryError(
                .connectionLost, "The peer closed the connection without ending TLS, so data may be missing")
        }
        return nil
    }

    @LoopActor private func reading<Value: Sendable>(_ body: @LoopActor () async throws -> Value) async throws -> Value
    {
        try checkUsable()
        readerCount += 1
        defer { readerCount -= 1 }
        do { return try await body() } catch { throw isClosed ? Self.closed : error }
    }

    @LoopActor private func writing(_ body: @LoopActor () async throws -> Void) async throws {
        if isWriting {
            let waiter = Promise<Void>()
            waitingWriters.append(waiter)
            try await withTaskCancellationHandler {
                try await waiter.valueIgnoringCancellation()
            } onCancel: {
                // On the loop, so that a writer is never both handed the write lock and told to leave.
                EventLoop.shared.enqueue { waiter.interrupt(with: CancellationError()) }
            }
        }
        isWriting = true
        defer {
            while waitingWriters.first?.isSettled == true { _ = waitingWriters.popFirst() }
            isWriting = !waitingWriters.isEmpty
            waitingWriters.popFirst()?.settle(.success(()))
        }
        try checkUsable()
        try await body()
    }
}

extension FerrySocketStream: ByteChannel {}
