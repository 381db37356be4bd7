import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// Buffers output to a client. It keeps no large buffer while it is empty.
@LoopActor
final class ResponseOutput {
    /// How much of a body is copied into the buffer at a time.
    static let sliceSize: Int = 64 << 10

    var encoder = HTTP1Encoder()
    let socket: AsyncSocket

    private let stallTimeout: Duration?
    private var sent: Int = 0

    init(_ socket: AsyncSocket, stallTimeout: Duration?) {
        self.socket = socket
        self.stallTimeout = stallTimeout
    }

    var backlog: Int { encoder.bytes.count - sent }
    var isFlushed: Bool { encoder.bytes.isEmpty && !socket.stream.hasBufferedOutput }

    func append(_ data: Data, asChunk: Bool) {
        guard !data.isEmpty else { return }
        if asChunk { encoder.writeChunkSize(data.count) }
        data.withUnsafeBytes { encoder.write($0) }
        if asChunk { encoder.endLine() }
    }

    /// Writes what the socket accepts without blocking. Returns whether anything was written.
    @discardableResult
    func send() throws -> Bool {
        let before: Int = sent
        while backlog > 0 {
            let count: Int = try encoder.bytes.withUnsafeBytes { try socket.stream.write($0.skipping(sent)) }
            if count == 0 { break }
            sent += count
        }
        let hasMoved: Bool = sent > before
        if backlog == 0 {
            encoder.bytes.removeAll(keepingCapacity: encoder.bytes.capacity <= 512)
            sent = 0
        } else if sent > backlog {
            encoder.bytes.removeFirst(sent)
            sent = 0
        }
        return hasMoved
    }

    /// Returns when the kernel has everything.
    func flush() async throws {
        try send()
        while !isFlushed {
            let unsent: Int = socket.stream.socket.unsentByteCount
            let deadline: Uptime = Uptime.now.after(stallTimeout)
            // The kernel wakes a writer only when much space is free, so a slow reader's progress shows only in the
            // send queue.
            repeat {
                try await socket.waitForChange(until: deadline, timeout: stallTimeout)
            } while try !send() && !isFlushed && socket.stream.socket.unsentByteCount == unsent
        }
    }

    /// Sends `data` after what is buffered, and flushes.
    func write(_ data: Data, asChunks: Bool) async throws {
        var rest: Data = data
        repeat {
            try await socket.shareTheLoop()
            append(rest.prefix(Self.sliceSize), asChunk: asChunks)
            rest = rest.dropFirst(Self.sliceSize)
            try await flush()
        } while !rest.isEmpty
    }
}
