import FerryClient
import FerryCore
import FerryPlatform

/// The two-way byte stream that follows a `101 Switching Protocols` response.
///
/// One task may read while others write. The stream is listed in the session's tasks until it is closed or released.
public final class FerryUpgradedStream: AsyncSequence, Sendable {
    /// Iterates over the stream's bytes as they arrive.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let stream: FerryUpgradedStream

        /// The next bytes, or nil when the server has finished writing.
        public mutating func next() async throws -> Data? { try await stream.read() }

        /// The next bytes, or nil when the server has finished writing.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Data? { try await next() }
    }

    /// Closes the connection when its load is cancelled or runs out of time.
    private final class Closer: Interruptible {
        private let channel: any ByteChannel

        init(channel: any ByteChannel) { self.channel = channel }

        func interrupt(with error: any Error) { channel.close() }
    }

    private let channel: any ByteChannel
    private let ending: LoadEnding

    init(channel: any ByteChannel, ending: LoadEnding) throws {
        self.channel = channel
        self.ending = ending
        try ending.load.watch(Closer(channel: channel))
    }

    deinit { close() }

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(stream: self) }

    /// The next bytes, at most `limit` of them, or nil when the server has finished writing.
    public func read(upTo limit: Int = .max, timeout: Duration? = nil) async throws -> Data? {
        try await asPartOfLoad { try await channel.read(upTo: limit, timeout: timeout) }
    }

    /// Exactly `count` bytes. Throws `connectionLost` if the stream ends before them.
    public func read(exactly count: Int, timeout: Duration? = nil) async throws -> Data {
        try await asPartOfLoad { try await channel.read(exactly: count, timeout: timeout) }
    }

    /// Sends bytes, and returns when the kernel has accepted them all. Writes are sent in call order.
    public func write(_ data: Data, timeout: Duration? = nil) async throws {
        try await asPartOfLoad { try await channel.write(data, timeout: timeout) }
    }

    /// Half-closes the connection: tells the server that nothing more will be written. You can still read.
    public func finishWriting() async throws { try await asPartOfLoad { try await channel.finishWriting() } }

    /// Closes the connection.
    public func close() {
        channel.close()
        ending.end(error: nil)
    }

    /// Waits while the load is suspended. If the load was interrupted, throws that error instead of a "closed" error.
    private func asPartOfLoad<Value>(_ work: () async throws -> Value) async throws -> Value {
        let load: LoadControl = ending.load
        do {
            try await load.checkpoint()
            return try await work()
        } catch {
            var failure: any Error = error
            if load.phase.isFinished { do { try await load.checkpoint() } catch { failure = error } }
            throw failure.addingContext(load.currentRequest, mayHaveReachedServer: true)
        }
    }
}
