import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// The body of one streamed response.
@LoopActor
final class HTTP1ResponseWriter: ResponseWriter {
    var trailers: FerryHeaders = FerryHeaders()
    /// Whether the client went, or stopped reading.
    private(set) var hasLostClient: Bool = false

    private let output: ResponseOutput
    private let isChunked: Bool
    private let maximumBacklog: Int
    private let dropClient: @LoopActor () -> Void
    private var isOver: Bool = false
    private var isReleased: Bool = false
    private var change: LoopSignal = LoopSignal()

    init(output: ResponseOutput, isChunked: Bool, maximumBacklog: Int, dropClient: @escaping @LoopActor () -> Void) {
        (self.output, self.isChunked) = (output, isChunked)
        (self.maximumBacklog, self.dropClient) = (maximumBacklog, dropClient)
    }

    func write(_ data: Data) async throws {
        guard !isOver else { throw FerryError(.connectionLost, "The response is over") }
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
            guard output.backlog <= maximumBacklog else { throw CancellationError() }
            output.append(data, asChunk: isChunked)
            try output.send()
        } catch {
            loseClient()
            return false
        }
        if !output.isFlushed { change.notify() }
        return true
    }

    func hold() async throws {
        while !isReleased {
            if output.isFlushed { try await change.next().value() } else { try await write(Data()) }
        }
    }

    func release() {
        isReleased = true
        change.notify()
    }

    func loseClient() {
        guard !isOver else { return }
        (isOver, hasLostClient) = (true, true)
        output.socket.reset()
        dropClient()
    }

    /// Takes no more, so that a writer that was kept cannot write into the next response.
    func seal() {
        isOver = true
        release()
    }

    /// Marks the body as whole.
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
