import FerryCore
import FerrySockets

/// A connection in any version of HTTP. It tells its pool when it has room for a request, and when it closes.
@LoopActor
protocol HTTPConnection: AnyObject, Sendable {
    var record: ConnectionRecord { get }
    var isClosed: Bool { get }
    /// Whether it carries no request.
    var isIdle: Bool { get }
    var pool: HostPool { get }
    /// The socket on which a caller may wait for its reply by busy polling; nil for QUIC.
    var pollableSocket: SocketStream? { get }

    /// Starts work on a new connection, with the request that it was made for if that still waits.
    func open(with exchange: Exchange?)

    /// Starts a request. The pool calls this at most once for each time that the connection offered itself.
    func start(_ exchange: Exchange)

    func uploadDidAdvance(_ exchange: Exchange)
    func exchange(_ exchange: Exchange, didHandOver count: Int)
    func readerIsWaiting(_ exchange: Exchange)
    func exchangeWasAborted(_ exchange: Exchange, mayDrain: Bool)

    func closeIfIdle()

    /// Takes no more requests, and closes when those that it carries are done.
    func drain()
}

/// The buffer that connections read into before parsing. They all share it, because it holds nothing between calls.
@LoopActor
let readBuffer: UnsafeMutableRawBufferPointer = .allocate(byteCount: 128 << 10, alignment: 16)

/// How many consecutive reads or writes a connection makes in one loop iteration, so that others are not starved.
let maximumCallsPerIteration: Int = 16
