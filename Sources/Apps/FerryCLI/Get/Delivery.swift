import Ferry
import FoundationEssentials
import Synchronization

/// Takes one URL's response to its destination.
final class Delivery: Sendable {
    private let request: FerryRequest
    private let sink: Sink
    private let heads: HeadLog
    private let arguments: Arguments
    /// Whether a WebSocket or an event stream has opened. `--max-time` then ends it, and starts no new try.
    private let isConnected = Atomic<Bool>(false)

    /// Opens the destination, so that one which cannot be written costs no request.
    init(of request: FerryRequest, to destination: Destination, heads: HeadLog, _ arguments: Arguments) throws {
        (self.request, self.heads, self.arguments) = (request, heads, arguments)
        sink = try destination.open(for: request.url, arguments)
    }

    /// - Parameter early: The load, if it was begun ahead of its turn.
    func run(in session: FerrySession, early: Prefetcher.Load?) async throws {
        defer { sink.discard() }
        heads.startLoad()
        let timeLimit: Duration? = session.configuration.timeouts.total
        if let early {
            let response: FerryResponse<FerryBody> = try await withTaskCancellationHandler {
                try await early.value
            } onCancel: {
                early.cancel()
            }
            sink.limitWaiting(to: timeLimit)
            try await write(response)
        } else {
            let retrier = Retrier(for: request, in: session)
            let canRepeat: () -> Bool = { self.sink.canRewind && !self.isConnected.load(ordering: .relaxed) }
            try await retrier.run(canRepeat: canRepeat) { request in
                try sink.rewind()
                sink.limitWaiting(to: timeLimit)
                if request.isForWebSocket { return try await talk(request, in: session) }
                if arguments[.events] { return try await followEvents(request, in: session) }
                try await load(request, in: session, retrier: retrier)
            }
        }
        sink.limitWaiting(to: nil)
    }

    private func load(_ original: FerryRequest, in session: FerrySession, retrier: Retrier) async throws {
        var request: FerryRequest = original
        // Standard output is as likely to be saved or unpacked as a file is.
        if !sink.isTerminal { request.markAsSavedFile(at: sink.name) }
        let task: FerryTask<Void> = session.streamTask(for: request) { response in
            try retrier.check(response)
            try await self.write(response)
        }
        defer { if arguments[.verbose] { task.metrics.report() } }
        task.resume()
        // A bar would be drawn across content that goes to the same screen.
        guard arguments.showsProgress, !sink.isTerminal else { return try await task.value }
        try await ProgressBars.shared.value(of: task, label: sink.name ?? request.url.lastPathComponent)
    }

    private func talk(_ request: FerryRequest, in session: FerrySession) async throws {
        let options = try WebSocketTalk.Options(arguments, idleTimeout: session.configuration.timeouts.idle)
        let socket: FerryWebSocket = try await session.webSocket(for: request.limited(by: session))
        try startStream(socket.response)
        try await WebSocketTalk(on: socket, to: sink, options: options).run()
        try sink.commit()
    }

    private func followEvents(_ original: FerryRequest, in session: FerrySession) async throws {
        // The first connection is retried as a new try, and later ones within the stream.
        var policy: FerryRetryPolicy = session.configuration.retryPolicy
        policy.hook = { [announce = policy.hook] retry in
            guard self.isConnected.load(ordering: .relaxed) else { return false }
            return try await announce?(retry) ?? true
        }
        var request: FerryRequest = original
        request.retryPolicy = policy
        try await EventPrinter(sink: sink, onConnect: startStream).follow(request, in: session)
        try sink.commit()
    }

    private func startStream(_ response: FerryResponse<Void>) throws {
        isConnected.store(true, ordering: .relaxed)
        sink.startRecording()
        try write(head: response)
    }

    private func write(head response: FerryResponse<some Any>) throws {
        let head: Data = try heads.record(final: response.replacingBody(with: .empty))
        if arguments[.include] || arguments[.head] { try sink.write(head) }
    }

    private func write(_ response: FerryResponse<FerryBody>) async throws {
        try write(head: response)
        if arguments[.fail], !arguments[.failWithBody] { try check(response) }
        if response.isEndlessStream { sink.startRecording() }
        for try await chunk in response.body { try sink.write(chunk) }
        // "Not Modified" says that the file which is there is the good one.
        if response.status != 304 || arguments[.head] { try sink.commit() }
        if arguments[.failWithBody] { try check(response) }
    }

    private func check(_ response: FerryResponse<FerryBody>) throws {
        do {
            try response.replacingBody(with: Data()).validated(accepting: 0..<400)
        } catch {
            if response.status == 401 || response.status == 407 { throw error }
            let advice: String? = arguments[.failWithBody] ? nil : "To see its reply, add --no-fail"
            throw Failure("\(error)", advice: advice, status: .httpStatus)
        }
    }
}
