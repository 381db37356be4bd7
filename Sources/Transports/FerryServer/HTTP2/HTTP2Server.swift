import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// Serves a connection's HTTP/2 streams, each in a task of its own.
@LoopActor
package final class HTTP2Server: ServerProtocol {
    private static let writeSize: Int = 128 << 10
    private static let lingerTime: Duration = .seconds(5)

    let connection: ServerConnection
    let server: HTTPServer
    let session: HTTP2Session
    var streams: [Int32: HTTP2ServerStream] = [:]
    /// The last stream that was given to the handler.
    private var lastStreamID: Int32 = 0
    /// The running handlers. A handler can outlive its stream, which the client may reset.
    private var handlers: [Int32: Task<Void, Never>] = [:]
    private var handlerLimit: Int

    private let idleTimer = LoopTimer()
    private var writer: Task<Void, Never>?
    private var isWriting: Bool = false
    private var written = LoopSignal()
    private var isGoingAway: Bool = false
    private var isLingering: Bool = false
    private var isClosed: Bool = false

    init(_ connection: ServerConnection) throws {
        self.connection = connection
        server = connection.server
        let count: Int = server.configuration.http2Streams ?? 1
        handlerLimit = Self.handlerLimit(forStreams: count)
        session = try HTTP2Session(servingStreams: count, maximumHeaderBytes: server.configuration.maximumHeaderBytes)
        session.delegate = self
        idleTimer.handler = { self.goAway() }
        idleTimer.schedule(at: Uptime.now.after(server.configuration.headTimeout))
    }

    /// Changes how many requests the client may have open.
    package func allowStreams(_ count: Int) {
        guard !isClosed else { return }
        handlerLimit = max(handlerLimit, Self.handlerLimit(forStreams: count))
        session.allowStreams(count)
        flush()
    }

    /// Sends GOAWAY with the last accepted stream, and closes once the accepted requests are answered.
    package func goAway(debugData: Data = Data()) {
        guard !isClosed, !isGoingAway else { return }
        isGoingAway = true
        session.goAway(after: lastStreamID, debugData: Array(debugData))
        flush()
    }

    /// Always false, because a request may be in transit. Only a GOAWAY tells the client that it was not processed.
    var isIdle: Bool { false }
    var isParked: Bool { false }

    func closeIfIdle() { if streams.isEmpty, handlers.isEmpty { goAway() } }

    func windDown() {
        goAway()
        for stream in streams.values { stream.release() }
    }

    func connectionWillClose() {
        isClosed = true
        idleTimer.cancel()
        writer?.cancel()
        for stream in streams.values { stream.close() }
        for handler in handlers.values { handler.cancel() }
        streams = [:]
        session.destroy()
    }

    func serve() async throws -> Bool {
        flush()
        while let bytes = try await connection.socket.read(), !isClosed {
            if isLingering { continue }
            try bytes.withUnsafeBytes { try session.receive($0) }
            flush()
            // Backpressure: a client that does not read must not make the server queue responses without limit.
            if isWriting { try await written.next().value() }
        }
        return false
    }

    /// Hands a stream whose head has come to the handler, or refuses it.
    func start(_ stream: HTTP2ServerStream) {
        guard !isGoingAway, handlers.count < handlerLimit else {
            return session.reset(stream.id, code: HTTP2Session.ErrorCode.refusedStream)
        }
        lastStreamID = stream.id
        idleTimer.schedule(at: .never)
        handlers[stream.id] = Task {
            await stream.run()
            handlers[stream.id] = nil
            noteQuiet()
        }
    }

    func noteQuiet() {
        guard handlers.isEmpty, !isClosed, !isGoingAway, !streams.values.contains(where: \.isHeld) else { return }
        idleTimer.schedule(at: Uptime.now.after(server.configuration.idleTimeout))
    }

    func cancelHandler(of streamID: Int32) { handlers[streamID]?.cancel() }

    /// Writes the session's output in a later loop iteration, so that many responses share one write.
    func flush() {
        guard writer == nil, !isClosed else { return }
        writer = Task {
            do { try await write() } catch { connection.abort() }
            writer = nil
        }
    }

    private func write() async throws {
        while !isClosed {
            var frames: [UInt8] = []
            try session.send(into: &frames, upTo: Self.writeSize)
            if frames.isEmpty { break }
            isWriting = true
            defer {
                isWriting = false
                written.notify()
            }
            try await connection.socket.write(Data(frames), timeout: server.configuration.stallTimeout)
        }
        guard !isClosed, !isLingering, session.isOver else { return }
        isLingering = true
        isGoingAway = true
        // Closing on unread input would send a reset, which could destroy the GOAWAY.
        connection.socket.stream.finishWriting()
        idleTimer.handler = { self.connection.abort() }
        idleTimer.schedule(at: Uptime.now.after(Self.lingerTime))
    }

    /// Leaves room for handlers whose streams were reset, and for streams opened before the client received the limit.
    private static func handlerLimit(forStreams count: Int) -> Int { 2 * count + 100 }
}
