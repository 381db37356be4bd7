import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// Reads a connection's HTTP/1 requests one at a time, and answers each before reading the next.
@LoopActor
final class HTTP1Server: ServerProtocol {
    /// A streamed response that is under way.
    struct Streaming {
        let writer: HTTP1ResponseWriter
        let isDelimited: Bool
        /// Whether the connection can be kept alive after it.
        let keepsAlive: Bool
    }

    private static let lingerTime: Duration = .seconds(5)

    let connection: ServerConnection
    let server: HTTPServer
    let input: RequestInput
    let output: ResponseOutput
    /// The body of the request that is being answered.
    private(set) var body: RequestBody?
    var streaming: Streaming?

    private var awaitsHead: Bool = true
    private var isFirstRequest: Bool = true
    private var idleWatch: IdleWatch?
    var isBetweenRequests: Bool = false

    init(_ connection: ServerConnection) {
        self.connection = connection
        server = connection.server
        input = RequestInput(connection.socket)
        output = ResponseOutput(connection.socket, stallTimeout: server.configuration.stallTimeout)
    }

    var isIdle: Bool { isBetweenRequests || (awaitsHead && !input.hasBegun && !input.hasPendingBytes) }

    var isParked: Bool { isBetweenRequests || (streaming?.writer.isHeld == true && output.isFlushed) }

    func closeIfIdle() { if isIdle { connection.abort() } }

    func windDown() { streaming?.writer.release() }

    func connectionWillClose() {
        idleWatch.take()?.cancel()
        guard let unfinished = streaming.take() else { return }
        unfinished.writer.seal()
        // If closing the connection marks the end of the body, only a reset can signal truncation.
        if !unfinished.isDelimited { connection.socket.reset() }
    }

    func serve() async throws -> Bool {
        isBetweenRequests = false
        idleWatch?.end()
        if streaming == nil, !output.isFlushed {
            // Flush any unsent part of a quick answer.
            try await output.flush()
            if server.isShuttingDown { return false }
        }
        while true {
            var keepsAlive: Bool = false
            var isLastRequest: Bool = false
            if streaming == nil {
                do {
                    guard let request = try await readRequest() else { return false }
                    isLastRequest = !request.keepsAlive
                    keepsAlive = try await send(
                        await server.answer(request, bodyFailure: { body?.failure }), for: request)
                } catch let refusal as Refusal {
                    _ = try await send(server.configuration.errorResponse(refusal.status, refusal.message), for: nil)
                }
            }
            if let streaming {
                try await streaming.writer.write(Data())
                if streaming.writer.isHeld { return true }
                keepsAlive = try await endStream()
            }
            if let body = body.take() { keepsAlive = await body.withdraw(skippingRest: keepsAlive) && keepsAlive }
            if keepsAlive, !server.isShuttingDown {
                if restUntilNextRequest() { return true }
                continue
            }
            // No lingering close is needed if the client asked to close and its whole request has been read.
            if !isLastRequest || input.trailers == nil || input.hasPendingBytes {
                await connection.socket.closeGently(within: Self.lingerTime)
            }
            return false
        }
    }

    /// Starts waiting for the next request without a task. Returns false if part of it may have arrived already.
    private func restUntilNextRequest() -> Bool {
        let socket: AsyncSocket = connection.socket
        guard !input.hasPendingBytes, !socket.hasUnreadBytes, !socket.stream.mayBeReadable, !Task.isCancelled else {
            return false
        }
        if idleWatch == nil { idleWatch = IdleWatch(connection, serveQuickly: serveQuickly) }
        idleWatch?.begin(until: Uptime.now.after(server.configuration.idleTimeout))
        isBetweenRequests = true
        return true
    }

    /// Nil if the client closed the connection or left it idle for too long.
    private func readRequest() async throws -> ServerRequest? {
        awaitsHead = true
        defer {
            awaitsHead = false
            isFirstRequest = false
        }
        input.startRequest(maximumHeaderBytes: server.configuration.maximumHeaderBytes)
        var deadline: Uptime = Uptime.now.after(
            isFirstRequest ? server.configuration.headTimeout : server.configuration.idleTimeout)
        var isTimingHead: Bool = false
        do {
            // Yield, because pipelined requests with immediate answers would otherwise never suspend.
            if input.hasPendingBytes { try await connection.socket.shareTheLoop() }
            while true {
                if let head = try input.takeHead() { return try makeRequest(head) }
                if input.hasBegun, !isTimingHead {
                    deadline = Uptime.now.after(server.configuration.headTimeout)
                    isTimingHead = true
                }
                guard try await input.fill(timeout: deadline == .never ? nil : deadline - .now) else { return nil }
            }
        } catch let error as FerryError {
            if error.code == .connectionLost || (error.code == .idleTimedOut && !input.hasBegun) { return nil }
            throw Refusal(error)
        }
    }

    func makeRequest(_ head: HTTP1Head) throws -> ServerRequest {
        if connection.isRefused { throw Refusal(503, "The server has too many connections; try again later") }
        var hostCount: Int = 0
        var hasExpectation: Bool = false
        head.headers.forEachField { name, _ in
            if name.equalsIgnoringCase("host") { hostCount += 1 }
            // `Expect` is ignored in an HTTP/1.0 request (RFC 9110 10.1.1).
            if name.equalsIgnoringCase("expect") { hasExpectation = head.version == .http11 }
        }
        guard hostCount == 1 || (hostCount == 0 && head.version == .http10) else {
            throw Refusal(400, "A request must have exactly one Host header")
        }
        if hasExpectation, head.headers.tokens(in: "expect").contains(where: { $0 != "100-continue" }) {
            throw Refusal(417, "The server supports only Expect: 100-continue")
        }
        let length: Int64? = if case .length(let length) = head.framing { length } else { nil }
        let limit: Int64 = server.configuration.maximumBodyBytes
        if let length, length > limit { throw FerryError.requestTooLarge(limit: limit) }

        let content: FerryBody
        if let length, input.holds(length) {
            content = .data(try input.takeBody())
        } else {
            let body: RequestBody = .init(input: input, output: output, server: server, expectsContinue: hasExpectation)
            self.body = body
            content = body.stream(length: length)
        }
        return ServerRequest(
            method: head.method, target: head.target, version: head.version, headers: head.headers, body: content,
            peer: connection.peer, keepsAlive: head.keepsAlive, trailerSource: body)
    }
}
