import FerryClient
import FerryCore
import FerryPlatform

/// One iteration over an event source. A single load spans all its connections and the delays between them, so that the
/// session can list and cancel it at any time.
final class EventFollower {
    private let session: FerrySession
    private let maximumEventBytes: Int
    private var request: FerryRequest
    private var reconnection: Reconnection
    private var ending: LoadEnding?
    private var events: FerryBody.Events.AsyncIterator?
    private var pause: Duration?
    private var outcome: Result<Void, any Error>?

    init(source: FerryEventSource) {
        session = source.session
        request = source.request
        maximumEventBytes = source.options.maximumEventBytes
        reconnection = Reconnection(options: source.options, request: source.request)
    }

    deinit { ending?.end(error: CancellationError()) }

    func next() async throws -> FerryEventSource.Update? {
        if outcome == nil {
            do {
                if ending == nil { ending = try await session.beginOpenEndedLoad(request) }
                if let load = ending?.load, let update = try await advance(load) { return update }
                finish(error: nil)
            } catch {
                finish(error: error.addingContext(request, mayHaveReachedServer: ending?.load.hasReachedServer == true))
            }
        }
        try outcome?.get()
        return nil
    }

    private func finish(error: (any Error)?) {
        outcome = error.map { .failure($0) } ?? .success(())
        events = nil
        ending?.end(error: error)
    }

    private func advance(_ load: LoadControl) async throws -> FerryEventSource.Update? {
        try await load.checkpoint()
        var failure: FerryError?
        do {
            guard events != nil else { return try await connect(load) }
            if let event = try await events?.next() { return .event(event) }
        } catch let error as FerryError {
            failure = error
        }
        if let parser = events.take()?.parser {
            request.headers["Last-Event-ID"] = parser.lastID
            reconnection.retry = parser.retry ?? reconnection.retry
        }
        pause = reconnection.delay(after: failure, jitter: .random(in: 0...1))
        if let pause { return .disconnected(failure, retryingIn: pause) }
        if let failure { throw failure }
        return nil
    }

    private func connect(_ load: LoadControl) async throws -> FerryEventSource.Update? {
        if let pause = pause.take() {
            try await load.interruptibly { [clock = session.configuration.clock] in try await clock.sleep(for: pause) }
            try await load.checkpoint()
            guard !session.registry.isClosed else { throw FerryError.invalidated }
            load.noteRetry(of: request, after: pause)
        }
        let response: FerryResponse<FerryBody> = try await session.fetch(request, for: load)
        try await response.validated(accepting: [200, 204])
        guard response.isLabelledAsEvents else {
            // The standard requires an event source to reject such a response, whatever its body holds.
            try await response.sniffedEventStream().abandon()
            throw response.replacingBody(with: Data()).error(
                .decodingFailed, "\(response.wrongTypeMessage). events(for:) reads it anyway, without reconnecting")
        }
        guard response.status.code != 204 else { return nil }
        let parser = EventParser(
            maximumEventBytes: maximumEventBytes, lastID: request.headers["Last-Event-ID"])
        events = FerryBody.Events(body: response.body, parser: parser).makeAsyncIterator()
        reconnection.didConnect()
        return .connected(response.replacingBody(with: ()))
    }
}
