import Ferry
import FoundationEssentials

/// Takes one URL's response to its destination.
struct Delivery: Sendable {
    private let request: FerryRequest
    private let sink: Sink
    private let heads: HeadLog
    private let arguments: Arguments

    /// Opens the destination, so that one which cannot be written costs no request.
    init(of request: FerryRequest, to destination: Destination, heads: HeadLog, _ arguments: Arguments) throws {
        (self.request, self.heads, self.arguments) = (request, heads, arguments)
        sink = try destination.open(for: request.url, arguments)
    }

    /// - Parameter early: The load, if it was begun ahead of its turn.
    func run(in session: FerrySession, early: Prefetcher.Load?) async throws {
        defer { sink.discard() }
        heads.startLoad()
        if let early {
            return try await write(
                withTaskCancellationHandler {
                    try await early.value
                } onCancel: {
                    early.cancel()
                })
        }
        if request.isForWebSocket { return try await talk(in: session) }
        if arguments[.events] { return try await followEvents(in: session) }
        let task: FerryTask<Void> = session.streamTask(for: request) { try await write($0) }
        defer { if arguments[.verbose] { task.metrics.report() } }
        task.resume()
        // A bar would be drawn across content that goes to the same screen.
        guard arguments.showsProgress, !sink.isTerminal else { return try await task.value }
        try await ProgressBars.shared.value(of: task, label: sink.name ?? request.url.lastPathComponent)
    }

    private func talk(in session: FerrySession) async throws {
        let socket: FerryWebSocket = try await session.webSocket(for: request.limited(by: session))
        try write(head: socket.response)
        try await WebSocketTalk(on: socket, to: sink).run(keepsOpen: arguments[.keepOpen])
        try sink.commit()
    }

    private func followEvents(in session: FerrySession) async throws {
        let printer: EventPrinter = EventPrinter(sink: sink) { response in
            try write(head: response)
            heads.startLoad()
        }
        try await printer.follow(request, in: session)
        try sink.commit()
    }

    private func write(head response: FerryResponse<some Any>) throws {
        let head: Data = try heads.record(final: response.replacingBody(with: .empty))
        if arguments[.include] || arguments[.head] { try sink.write(head) }
    }

    private func write(_ response: FerryResponse<FerryBody>) async throws {
        try write(head: response)
        if arguments[.fail], !arguments[.failWithBody] { try check(response) }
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
