import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

extension HTTP1Server {
    /// Returns whether the connection may carry another request. `request` is nil for one that could not be read.
    func send(_ response: ServerResponse, for request: ServerRequest?) async throws -> Bool {
        switch response.content {
        case .body(let content):
            guard case .data(let data) = content.storage else {
                defer { content.abandon() }
                return try await stream(response, like: content, for: request) { writer in
                    var chunks: FerryBody.AsyncIterator = content.makeAsyncIterator()
                    while let chunk = try await chunks.next() { try await writer.write(chunk) }
                }
            }
            let keepsAlive: Bool = writeHead(
                response, like: content, for: request, mayKeepAlive: body?.isCheapToSkip ?? true)
            let hasBody: Bool = response.status.allowsBody(answering: request?.method ?? .get)
            if data.count > ResponseOutput.sliceSize, hasBody {
                try await output.write(data, asChunks: false)
            } else {
                if hasBody { output.append(data, asChunk: false) }
                try output.send()
                if !output.isFlushed { try await output.flush() }
            }
            return keepsAlive
        case .stream(let write):
            return try await stream(response, like: nil, for: request, write)
        case .takeOver(let use):
            body?.owesContinue = false
            try await output.flush()
            input.unread()
            guard try await use(connection.socket) == .keepServing else { throw CancellationError() }
            return true
        }
    }

    private func stream(
        _ response: ServerResponse, like content: FerryBody?, for request: ServerRequest?,
        _ write: @LoopActor (any ResponseWriter) async throws -> Void
    ) async throws -> Bool {
        // The response may depend on the request's body, and `100 Continue` cannot be sent after the response's head.
        if response.status.isSuccess { try body?.sendContinueIfOwed() }
        let hasBody: Bool = response.status.allowsBody(answering: request?.method ?? .get)
        let isChunked: Bool = content?.length == nil && request?.version == .http11
        let isDelimited: Bool = !hasBody || isChunked || content?.length != nil
        let keepsAlive: Bool = writeHead(
            response, like: content, for: request, mayKeepAlive: isDelimited && body?.owesContinue != true)
        try await output.flush()
        guard hasBody else { return keepsAlive }

        let writer: HTTP1ResponseWriter = .init(output: output, connection: connection, isChunked: isChunked)
        streaming = Streaming(writer: writer, isDelimited: isDelimited, keepsAlive: keepsAlive)
        if server.isShuttingDown { writer.release() }
        // A half-close looks the same as a disconnect, so a body of known length is still sent.
        if content?.length == nil { connection.socket.onPeerDone = { writer.loseClient() } }
        do {
            try await write(writer)
            if writer.isHeld { return keepsAlive }
            return try await endStream()
        } catch {
            if let request, !writer.hasLostClient, !Task.isCancelled, body?.failure == nil {
                server.configuration.onError(error, request)
            }
            throw error
        }
    }

    /// Returns whether the connection may carry another request.
    func endStream() async throws -> Bool {
        guard let ending = streaming else { return false }
        try await ending.writer.finish()
        streaming = nil
        connection.socket.onPeerDone = nil
        return ending.keepsAlive
    }

    /// Buffers the head, and returns whether the connection can be kept alive.
    func writeHead(
        _ response: ServerResponse, like content: FerryBody?, for request: ServerRequest?, mayKeepAlive: Bool
    ) -> Bool {
        body?.owesContinue = false
        var keepsAlive: Bool = mayKeepAlive && request?.keepsAlive == true && !server.isShuttingDown
        var (hasDate, hasType): (Bool, Bool) = (false, false)
        output.encoder.writeStatusLine(response.status)
        response.headers.forEachField { name, value in
            if name.equalsIgnoringCase("connection") {
                if response.headers.tokens(in: "connection").contains("close") { keepsAlive = false }
            } else if !name.equalsIgnoringCase("content-length"), !name.equalsIgnoringCase("transfer-encoding") {
                hasDate = hasDate || name.equalsIgnoringCase("date")
                hasType = hasType || name.equalsIgnoringCase("content-type")
                output.encoder.writeField(name: name, value: value)
            }
        }
        if !hasDate { output.encoder.writeField("Date", HTTPDate.now) }
        // A reply to HEAD describes the body that GET would have had.
        if response.status.allowsBody(answering: request?.method == "CONNECT" ? "CONNECT" : .get) {
            if !hasType, let type = content?.mediaType { output.encoder.writeField("Content-Type", type) }
            if let length = content?.length {
                output.encoder.writeField("Content-Length", String(length))
            } else if request?.version == .http11 {
                output.encoder.writeField("Transfer-Encoding", "chunked")
            }
        }
        if !keepsAlive || request?.version == .http10 {
            output.encoder.writeField("Connection", keepsAlive ? "keep-alive" : "close")
        }
        output.encoder.endLine()
        return keepsAlive
    }
}
