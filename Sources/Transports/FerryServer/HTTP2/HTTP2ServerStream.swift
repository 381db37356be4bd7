import FerryCore
import FerryHTTP
import FerrySockets
import FoundationEssentials

/// Answers the request on one HTTP/2 stream.
@LoopActor
final class HTTP2ServerStream: ResponseWriter {
    let id: Int32
    let request: HTTP2Request
    var trailers = FerryHeaders()

    private let owner: HTTP2Server
    /// The body's bytes that the session has yet to take.
    private var outbox = Data()
    /// Whether nothing will be added to `outbox`.
    private var isSealed: Bool = false
    private var isClosed: Bool = false
    private var isReleased: Bool = false
    /// Whether a body of unknown length is being written, by a task that is cancelled when the stream closes.
    private var isStreaming: Bool = false
    private var onEnd: (@LoopActor @Sendable () -> Void)?
    private var progress = LoopSignal()

    init(id: Int32, on owner: HTTP2Server) {
        self.id = id
        self.owner = owner
        request = HTTP2Request(id: id, on: owner)
    }

    var isHeld: Bool { onEnd != nil && !isReleased }

    private var configuration: ServerConfiguration { owner.server.configuration }

    func run() async {
        var asked: ServerRequest?
        let response: ServerResponse
        do throws(Refusal) {
            let made: ServerRequest = try request.make()
            asked = made
            response = await owner.server.answer(made, bodyFailure: { request.failure })
        } catch {
            response = configuration.errorResponse(error.status, error.message)
        }
        do {
            try await send(response)
        } catch {
            if let asked, !isClosed, !Task.isCancelled, request.failure == nil { configuration.onError(error, asked) }
            reset(HTTP2Session.ErrorCode.internalError)
        }
    }

    /// The stream is over, whoever ended it.
    func close() {
        guard !isClosed else { return }
        isClosed = true
        outbox = Data()
        request.close()
        progress.notify()
        if isStreaming { owner.cancelHandler(of: id) }
        if let onEnd = onEnd.take() { EventLoop.shared.enqueue(onEnd) }
    }

    func provideData(into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, isLast: Bool)? {
        guard !isClosed, !outbox.isEmpty || isSealed else { return nil }
        let count: Int = min(buffer.count, outbox.count)
        outbox.withUnsafeBytes { buffer.copyMemory(from: $0.head(count)) }
        outbox = count == outbox.count ? Data() : outbox.dropFirst(count)
        progress.notify()
        let isLast: Bool = outbox.isEmpty && isSealed
        if isLast { owner.session.addFields(trailers) }
        return (count, isLast)
    }

    // MARK: ResponseWriter

    func write(_ data: Data) async throws {
        guard !isSealed, !isClosed else { throw FerryError(.connectionLost, "The response has already ended") }
        queue(data)
        try await drain()
    }

    func push(_ data: Data) -> Bool {
        if outbox.count > configuration.maximumBacklogBytes, !isSealed { reset(HTTP2Session.ErrorCode.cancel) }
        guard !isSealed, !isClosed else { return false }
        queue(data)
        return true
    }

    func hold(onEnd: @escaping @LoopActor @Sendable () -> Void) {
        if isSealed || isClosed { EventLoop.shared.enqueue(onEnd) } else { self.onEnd = onEnd }
    }

    func release() {
        let isWaiting: Bool = isHeld && !isStreaming
        isReleased = true
        guard isWaiting else { return }
        Task {
            do { try await finish() } catch { reset(HTTP2Session.ErrorCode.internalError) }
            owner.noteQuiet()
        }
    }

    // MARK: Sending

    private func send(_ response: ServerResponse) async throws {
        switch response.content {
        case .body(let content):
            defer { content.abandon() }
            guard sendHead(of: response, like: content) else { return }
            if case .data(let data) = content.storage {
                outbox = data
            } else {
                isStreaming = content.length == nil
                var chunks: FerryBody.AsyncIterator = content.makeAsyncIterator()
                while let chunk = try await chunks.next() { try await write(chunk) }
            }
        case .stream(let write):
            guard sendHead(of: response, like: nil) else { return }
            isStreaming = true
            isReleased = owner.server.isShuttingDown
            try await write(self)
        case .takeOver:
            return reset(HTTP2Session.ErrorCode.http1Required)
        }
        isStreaming = false
        if !isHeld { try await finish() }
    }

    /// Returns whether a body is to follow.
    private func sendHead(of response: ServerResponse, like content: FerryBody?) -> Bool {
        guard !isClosed else { return false }
        request.forgoContinue()
        var headers: FerryHeaders = response.headers
        (headers["content-length"], headers["transfer-encoding"]) = (nil, nil)
        if !headers.contains("date") { headers.add("date", HTTPDate.now) }
        // A reply to HEAD describes the body that GET would have had.
        if response.status.allowsBody(answering: .get) {
            if !headers.contains("content-type"), let type = content?.mediaType { headers.add("content-type", type) }
            if let length = content?.length { headers.add("content-length", String(length)) }
        }
        let hasBody: Bool = response.status.allowsBody(answering: request.method) && content?.length != 0
        owner.session.addField(":status", String(response.status.code))
        owner.session.addFields(headers)
        owner.session.submitResponse(on: id, hasBody: hasBody)
        owner.flush()
        return hasBody
    }

    private func finish() async throws {
        guard !isClosed else { return }
        try trailers.validate()
        isSealed = true
        queue(Data())
        try await drain()
    }

    private func queue(_ data: Data) {
        // A fresh value, as appending to a slice would keep all that was ever sent.
        if outbox.isEmpty {
            outbox = data
        } else if outbox.startIndex > 0 {
            outbox = Data(outbox) + data
        } else {
            outbox += data
        }
        owner.session.resumeData(on: id)
        owner.flush()
    }

    /// Waits until the session has consumed all the output. The stream is reset if the client stalls for too long.
    private func drain() async throws {
        while !outbox.isEmpty {
            let deadline: Uptime = Uptime.now.after(configuration.stallTimeout)
            try await progress.next().value(until: deadline)
            if deadline <= .now, !outbox.isEmpty { reset(HTTP2Session.ErrorCode.cancel) }
        }
        if isClosed, !isSealed { throw FerryError(.connectionLost, "The client has disconnected") }
    }

    private func reset(_ code: UInt32) {
        guard !isClosed else { return }
        owner.session.reset(id, code: code)
        owner.flush()
        close()
    }
}
