import FerryCore

/// What a read gave.
package enum ReadOutcome {
    case bytes(Int)
    case wouldBlock
    /// The peer has stopped sending. Over TLS, the end is authenticated only if it sent `close_notify`.
    case end(isVouchedFor: Bool)
}

@LoopActor
package protocol StreamObserver: AnyObject {
    /// Reading or writing may now be possible. This is not called again until one of them would block.
    func streamIsReady()
}

/// A two-way stream of bytes that never blocks: a socket, or TLS over another stream.
@LoopActor
package protocol ByteStream: AnyObject, Sendable {
    /// Held strongly, until `close()`.
    var observer: (any StreamObserver)? { get set }

    /// False when a read is known to block.
    var mayBeReadable: Bool { get }

    /// Whether bytes accepted by `write` are still buffered in user space. They are flushed automatically.
    var hasBufferedOutput: Bool { get }

    /// The socket at the bottom.
    var socket: SocketStream { get }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws(FerryError) -> ReadOutcome

    /// Returns how many bytes were taken: 0 if it would block.
    func write(_ bytes: UnsafeRawBufferPointer) throws(FerryError) -> Int

    /// Tells the peer that nothing more will be written.
    func finishWriting()

    func close()
}
