import FerryCore
import Foundation
import Synchronization

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// One `URLSessionTask`, from its callbacks to a response whose body streams.
final class Transfer: Sendable {
    /// Cancels the task when the body is dropped.
    private final class Body: BodyProvider, BodyReader {
        private let transfer: Transfer
        private let isClaimed = Atomic<Bool>(false)

        init(_ transfer: Transfer) { self.transfer = transfer }

        deinit { abandon() }

        var isReplayable: Bool { false }

        func open() async throws -> any BodyReader {
            guard !isClaimed.exchange(true, ordering: .relaxed) else { throw FerryError.bodyAlreadyRead }
            return self
        }

        func read() async throws -> Data? { try await transfer.nextChunk() }
        func abandon() { transfer.abort(with: CancellationError()) }
    }

    private struct State {
        var chunks = Queue<Data>()
        var unreadBytes: Int = 0
        var outcome: Result<Void, any Error>?
        var reader: Promise<Void>?
        var isSuspended: Bool = false
    }

    #if canImport(FoundationNetworking)
        /// Suspending a task on Linux repeats bytes and requests, so a slow reader cannot hold the server back.
        private static let canSuspend: Bool = false
    #else
        private static let canSuspend: Bool = true
    #endif
    /// The task is suspended while more than this many bytes are unread.
    private static let highWaterMark: Int = 1 << 20
    private static let unreadLimit: Int = 64 << 20

    let task: URLSessionTask
    private let request: FerryRequest
    private let spooledBody: URL?
    private let head = Promise<HTTPURLResponse>()
    private let state = Mutex<State>(State())

    init(_ task: URLSessionTask, for request: FerryRequest, removing spooledBody: URL?) {
        self.task = task
        self.request = request
        self.spooledBody = spooledBody
    }

    deinit {
        if let spooledBody { try? BlockingPool.disk.submit { try? FileManager.default.removeItem(at: spooledBody) } }
    }

    var hasResponse: Bool { head.isSettled }

    func response() async throws -> FerryResponse<FerryBody> {
        // Dropping it cancels the task, if the wait is cancelled.
        let body = Body(self)
        defer { withExtendedLifetime(body) {} }
        let response: HTTPURLResponse = try await head.value()
        let status = FerryStatus(code: response.statusCode)
        var headers = FerryHeaders(of: response)
        let isDecoded: Bool = headers.removeDecodedCodings()
        var result = FerryResponse(status: status, headers: headers, body: FerryBody.data(Data()), request: request)
        if let task = task as? URLSessionWebSocketTask {
            // Foundation provides no body for a rejected handshake.
            if status.code == 101 {
                settle(.success(()))
                result.upgradedChannel = WebSocketTaskChannel(WebSocketCalls(task))
            }
            return result
        }
        let hasBody: Bool = status.allowsBody(answering: request.method)
        // Finish an empty body now, so that it can be cached even if it is never read, as with a redirect.
        if headers["content-length"] == "0", try await nextChunk() == nil { return result }
        result.body = FerryBody(provider: body, length: hasBody ? headers["content-length"].flatMap { Int64($0) } : 0)
        result.isContentDecoded = isDecoded && hasBody
        return result
    }

    func receive(_ response: URLResponse?) {
        if let response = response as? HTTPURLResponse { head.settle(.success(response)) }
    }

    func noteSent(_ count: Int64, of length: Int64) { request.load?.noteSent(count, of: length < 0 ? nil : length) }

    func receive(_ data: Data) {
        // Foundation does not report the response for a redirect that has no `Location`.
        if !hasResponse { receive(task.response) }
        let (reader, unreadBytes): (Promise<Void>?, Int) = state.withLock { state in
            guard state.outcome == nil else { return (nil, 0) }
            state.chunks.append(data)
            state.unreadBytes += data.count
            if Self.canSuspend, !state.isSuspended, state.unreadBytes > Self.highWaterMark {
                // Under the lock, so that the resume cannot overtake it.
                state.isSuspended = true
                task.suspend()
            }
            return (state.reader.take(), state.unreadBytes)
        }
        reader?.settle(.success(()))
        guard unreadBytes > Self.unreadLimit else { return }
        abort(with: FerryError(.bodyTooLarge, "The body's reader fell 64 MiB behind, and URLSession cannot pause"))
    }

    func finish(error: (any Error)?) {
        guard let error else {
            receive(task.response)
            settle(.success(()))
            return
        }
        if task is URLSessionWebSocketTask, let response = task.response as? HTTPURLResponse {
            // The task fails when the server refuses it, and the session wants the refusal's status and fields.
            if response.statusCode != 101 { receive(response) }
            settle(.failure(FerryError(.webSocketHandshakeFailed, "URLSession refused the server's handshake")))
            return
        }
        let hasSent: Bool = hasResponse || task.countOfBytesSent > 0
        settle(.failure(FerryError(from: error, during: request, hasResponse: hasResponse, hasSent: hasSent)))
    }

    private func abort(with error: any Error) {
        // Cancel on another thread: cancelling waits for Foundation's own queue, which may be waiting for this thread.
        if settle(.failure(error)) { DispatchQueue.global().async { self.task.cancel() } }
    }

    /// Returns false if it had ended already.
    @discardableResult
    private func settle(_ outcome: Result<Void, any Error>) -> Bool {
        let (isFirst, reader): (Bool, Promise<Void>?) = state.withLock { state in
            guard state.outcome == nil else { return (false, nil) }
            state.outcome = outcome
            return (true, state.reader.take())
        }
        reader?.settle(.success(()))
        if case .failure(let error) = outcome { head.interrupt(with: error) }
        head.interrupt(
            with: FerryError(.malformedMessage, "URLSession gave no HTTP response").during(
                request, mayHaveReachedServer: true))
        return isFirst
    }

    private func nextChunk() async throws -> Data? {
        try Task.checkCancellation()
        while true {
            let (chunk, change): (Data?, Promise<Void>?) = try state.withLock { state in
                if let chunk = state.chunks.popFirst() {
                    state.unreadBytes -= chunk.count
                    if state.isSuspended, state.unreadBytes <= Self.highWaterMark / 2 {
                        state.isSuspended = false
                        task.resume()
                    }
                    return (chunk, nil)
                }
                try state.outcome?.get()
                if state.outcome == nil { state.reader = Promise() }
                return (nil, state.reader)
            }
            guard let change else { return chunk }
            try await change.value()
        }
    }
}
