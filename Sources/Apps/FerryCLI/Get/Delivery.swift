import Ferry
import FoundationEssentials
import Synchronization

/// Takes one URL's response to its destination.
final class Delivery: Sendable {
    /// Ends an attempt whose file cannot be resumed, so that it is loaded from the start.
    private struct StartOver: Error {}

    private let request: FerryRequest
    private let destination: Destination
    private let continuation: Continuation?
    /// The response can choose another sink, with `-J` or `-C`.
    private let currentSink: Mutex<Sink>
    private let log: TransferLog
    private let heads: HeadLog
    private let arguments: Arguments
    /// Whether a WebSocket or an event stream has opened. `--max-time` then ends it without a retry.
    private let isConnected = Atomic<Bool>(false)
    /// The size of a file that `-C -` could not resume. The file is kept until the new content is larger or complete.
    private let replacedSize = Atomic<Int64>(0)

    /// Opens the destination, so that an unwritable one fails before any request is made.
    init(
        of request: FerryRequest, to destination: Destination, heads: HeadLog, log: TransferLog, _ arguments: Arguments
    ) throws {
        let sink: Sink = try destination.open(arguments)
        self.request = request
        self.destination = destination
        self.heads = heads
        self.log = log
        self.arguments = arguments
        continuation = try Continuation(arguments, for: request, to: sink.filePath)
        currentSink = Mutex(sink)
        log.note(path: sink.path ?? destination.path(arguments))
    }

    private var sink: Sink { currentSink.withLock { $0 } }

    private var continuedPath: String? { if case .file(let path) = continuation { path } else { nil } }

    /// - Parameter early: The load, if it was prefetched.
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
            let canRepeat: () -> Bool = {
                (self.sink.canRewind || self.continuedPath != nil) && !self.isConnected.load(ordering: .relaxed)
            }
            try await retrier.run(canRepeat: canRepeat) { request in
                if request.retryDelay != nil { log.noteRetry() }
                if continuedPath == nil { try sink.rewind() } else { use(try destination.open(arguments)) }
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
        request.isSavedToDisk = sink.filePath != nil && !arguments[.limitRate]
        guard let continuation else { return try await send(request, in: session, retrier: retrier, to: write) }

        // A range counts the bytes on the wire, so the file must hold those.
        request.headers["Accept-Encoding"] = "identity"
        var ranged: FerryRequest = request
        switch continuation {
        case .offset(let offset):
            ranged.headers["Range"] = "bytes=\(offset)-"
            try await send(ranged, in: session, retrier: retrier) { try await self.write($0, from: offset) }
        case .file(let path):
            if let prefix = try ExistingPrefix(at: path) {
                prefix.addFields(to: &ranged.headers)
                do {
                    return try await send(ranged, in: session, retrier: retrier) {
                        try await self.append($0, to: prefix, at: path)
                    }
                } catch is StartOver {
                    Console.shared.warn(
                        "Cannot verify that \(path.quoted) is the start of the server's file. Starting over")
                    replacedSize.store(prefix.size, ordering: .relaxed)
                    heads.startLoad()
                    use(try destination.open(arguments))
                }
            }
            try await send(request, in: session, retrier: retrier, to: write)
        }
    }

    private func send(
        _ request: FerryRequest, in session: FerrySession, retrier: Retrier,
        to receive: @escaping @Sendable (FerryResponse<FerryBody>) async throws -> Void
    ) async throws {
        let task: FerryTask<Void> = session.streamTask(for: request) { response in
            try retrier.check(response)
            try await receive(response)
        }
        log.begin(task)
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
        // A failed first connection is retried as a new attempt. Later reconnects happen within the stream.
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

    private func use(_ next: Sink) {
        sink.discard()
        currentSink.withLock { $0 = next }
        log.note(path: next.path)
    }

    private func startStream(_ response: FerryResponse<Void>) throws {
        guard destination.path(arguments) != nil || !destination.takesServersName(arguments) else {
            throw Failure.noRemoteName
        }
        isConnected.store(true, ordering: .relaxed)
        if !arguments[.removeOnError] { sink.startRecording() }
        try write(head: response)
    }

    private func write(head response: FerryResponse<some Any>) throws {
        log.note(response)
        let head: Data = try heads.record(final: response.replacingBody(with: .empty))
        if arguments.includesHead { try sink.write(head) }
    }

    @Sendable private func write(_ response: FerryResponse<FerryBody>) async throws {
        let isError: Bool = response.status.code >= 400
        let failsAtOnce: Bool = isError && (arguments[.failWithBody] ? continuedPath != nil : arguments[.fail])
        log.note(response)
        if !failsAtOnce, destination.skips(response, arguments) { return }
        if !failsAtOnce, let named = try destination.open(namedBy: response, arguments) { use(named) }
        try write(head: response)
        if failsAtOnce {
            let isShown: Bool = !arguments.isExplicit(.fail) && (!arguments[.silent] || arguments[.showError])
            try (isShown ? await response.withExplanation() : response.replacingBody(with: Data())).validated()
        }
        // Do not save an error page here, or the next run would resume it as if it were the file.
        if continuedPath != nil, !response.status.isSuccess, response.status != 304 {
            throw Failure.rangeRefused(by: response)
        }

        if response.isEndlessStream, !arguments[.removeOnError] { sink.startRecording() }
        var count: Int64 = 0
        for try await chunk in response.body {
            count += Int64(chunk.count)
            if continuedPath != nil, count > replacedSize.load(ordering: .relaxed) { sink.startRecording() }
            try sink.write(chunk)
        }
        let fails: Bool = isError && arguments[.failWithBody]
        if !fails || !arguments[.removeOnError] { try finish(response) }
        if fails { try response.replacingBody(with: Data()).validated() }
    }

    /// Writes the response to a range request for everything from `offset` on.
    private func write(_ response: FerryResponse<FerryBody>, from offset: Int64) async throws {
        let range = ContentRange(in: response.headers)
        if response.status == 416, range?.length == offset { return try write(head: response) }
        let isRest: Bool = response.status == 206 && range?.bytes?.lowerBound == offset
        let isRefusal: Bool = response.status.code >= 400 && response.status != 416 && arguments[.fail]
        guard isRest || isRefusal || response.status == 304 else {
            try write(head: response)
            throw Failure.rangeRefused(by: response)
        }
        try await write(response)
        if isRest, let length = range?.length, range?.bytes?.upperBound != length {
            throw Self.shortRange(in: response)
        }
    }

    /// Writes the answer to a request for the rest of a file.
    private func append(_ response: FerryResponse<FerryBody>, to prefix: ExistingPrefix, at path: String) async throws {
        switch prefix.verdict(on: response) {
        case .startOver:
            throw StartOver()
        case .failure:
            try await write(response)
        case .rangeIgnored:
            // curl treats a file of the right length as complete, but only its content can prove that.
            if response.expectedLength == prefix.size { throw StartOver() }
            try write(head: response)
            throw Failure.rangeRefused(by: response)
        case .rest(_, let length):
            use(try Sink(appendingTo: path, size: prefix.size))
            var size: Int64 = prefix.size
            let isSame: Bool = try await prefix.readRest(of: response.body) { chunk in
                size += Int64(chunk.count)
                guard size <= length else {
                    throw FerryError(.malformedMessage, "The range exceeds the file's stated length")
                }
                try sink.write(chunk)
            }
            guard isSame else { throw StartOver() }
            try write(head: response)
            guard size == length else { throw Self.shortRange(in: response) }
            try finish(response)
        }
    }

    private func finish(_ response: FerryResponse<FerryBody>) throws {
        let trailers: Data = try heads.record(trailers: response.trailers)
        if arguments.includesHead, !trailers.isEmpty { try sink.write(trailers) }
        // A 304 means that the existing file is current, so keep it.
        if response.status != 304 || arguments[.head] {
            try sink.commit(modified: arguments[.remoteTime] ? response.headers.lastModifiedDate : nil)
        }
        try arguments.saveEntityTag(of: response)
    }

    private static func shortRange(in response: FerryResponse<FerryBody>) -> FerryError {
        FerryError(.truncatedBody, "The server sent only a part of the rest of the file")
            .during(response.request, mayHaveReachedServer: true)
    }
}
