import FerryCore

/// Accepts TCP or Unix connections.
///
/// ```swift
/// let listener = try await FerrySocketListener.listen(on: FerryIPAddress("127.0.0.1"), port: 7000)
/// try await withThrowingDiscardingTaskGroup { group in
///     for try await stream in listener { group.addTask { await serve(stream) } }
/// }
/// ```
///
/// Releasing the listener closes it. The streams that it gave stay open.
public final class FerrySocketListener: AsyncSequence, Sendable {
    /// Yields each connection as it is accepted.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let listener: FerrySocketListener

        /// The next connection, or nil once the listener is closed.
        @concurrent public mutating func next() async throws -> FerrySocketStream? { try await listener.accept() }
    }

    private let listener: Listener

    private init(_ listener: Listener) { self.listener = listener }

    deinit { close() }

    /// Listens on `address`, or on every IPv4 and IPv6 address if that is nil. Port 0 picks a free port.
    ///
    /// Throws `cannotListen`.
    public static func listen(on address: FerryIPAddress?, port: UInt16 = 0) async throws -> FerrySocketListener {
        try EventLoop.shared.start()
        return FerrySocketListener(
            try await FerrySocketAddress.bind(address, port: port) { try Listener(at: $0.system) })
    }

    /// Listens on a Unix socket. `path` must not exist yet. A leading NUL makes it an abstract name.
    ///
    /// You must remove the socket file yourself.
    public static func listen(onUnixSocket path: String) async throws -> FerrySocketListener {
        try EventLoop.shared.start()
        return FerrySocketListener(try await Listener(at: .unix(path: path)))
    }

    /// Where it listens, with the port that the system chose; nil for a Unix socket.
    public var localAddress: FerrySocketAddress? { FerrySocketAddress(listener.address) }

    /// The next connection, or nil once the listener is closed. If the process is out of file descriptors, it waits.
    public func accept() async throws -> FerrySocketStream? {
        guard let socket = try await listener.accept() else { return nil }
        return await FerrySocketStream(socket)
    }

    /// Makes an iterator over the connections to come.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(listener: self) }

    /// Stops listening.
    public func close() { EventLoop.shared.enqueue { [listener] in listener.close() } }
}
