import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// The body of one streamed response.
@LoopActor
final class HTTP1ResponseWriter: ResponseWriter {
    var trailers = FerryHeaders()
    /// Whether the client disconnected or stopped reading.
    private(set) var hasLostClient: Bool = false

    private let output: ResponseOutput
    private let connection: ServerConnection
    private let isChunked: Bool
    private var isOver: Bool = false
    private var isReleased: Bool = false
    private var onEnd: (@LoopActor @Sendable () -> Void)?

    init(output: ResponseOutput, connection: ServerConnection, isChunked: Bool) {
        self.output = output
        self.connection = connection
        self.isChunked = isChunked
    }

    var isHeld: Bool { onEnd != nil && !isReleased }

    func write(_ data: Data) async throws {
        guard !isOver else { throw FerryError(.connectionLost, "The response has already ended") }
        do {
            try await output.write(data, asChunks: isChunked)
        } catch {
            loseClient()
            throw error
        }
    }

    func push(_ data: Data) -> Bool {
        guard !isOver else { return false }
        do {
            try output.send()
            guard output.backlog <= connection.server.configuration.maximumBacklogBytes else {
                throw CancellationError()
            }
            output.append(data, asChunk: isChunked)
            try output.send()
        } catch {
            loseClient()
            return false
        }
        if !output.isFlushed { connection.wake() }
        return true
    }

    func hold(onEnd: @escaping @LoopActor @Sendable () -> Void) {
        if isOver { EventLoop.shared.enqueue(onEnd) } else { self.onEnd = onEnd }
    }

    func release() {
        isReleased = true
        if !isOver { connection.wake() }
    }

    func loseClient() {
        guard !isOver else { return }
        isOver = true
        hasLostClient = true
        output.socket.reset()
        connection.abort()
    }

    /// Rejects further writes, so that a retained writer cannot write into the next response.
    func seal() {
        isOver = true
        if let onEnd = onEnd.take() { EventLoop.shared.enqueue(onEnd) }
    }

    /// Marks the body as complete.
    func finish() async throws {
        try trailers.validate()
        seal()
        if isChunked {
            output.encoder.writeChunkSize(0)
            output.encoder.writeFields(trailers)
            output.encoder.endLine()
        }
        try await output.flush()
    }
}
