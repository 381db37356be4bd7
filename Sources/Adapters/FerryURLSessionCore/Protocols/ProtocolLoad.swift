import Ferry
import FerryFoundationTypes
import Foundation
import Synchronization

/// One request that a `URLProtocol` is loading. It turns the protocol's callbacks into a response with a streamed body.
///
/// `Sendable` is unchecked: the loader is touched only on its queue, and the rest only by the one task that reads.
final class ProtocolLoad: NSObject, URLProtocolClient, @unchecked Sendable {
    enum Outcome {
        case reply(LoadDriver.Reply)
        case redirect(URLRequest)
    }

    private enum Event: Sendable {
        case response(URLResponse)
        case data(Data)
        case redirect(URLRequest, URLResponse)
        case challenge(URLAuthenticationChallenge)
        case end((any Error)?)
    }

    private struct Inbox {
        var events = Queue<Event>()
        var observers = Observers()
        var isClosed: Bool = false
    }

    /// Stops the loader when the body has been read or dropped.
    private final class Body: BodyProvider, BodyReader {
        private let owner: ProtocolLoad

        init(owner: ProtocolLoad) { self.owner = owner }

        deinit { abandon() }

        var isReplayable: Bool { false }
        var observesLoad: Bool { true }

        func open() async throws -> any BodyReader { self }
        func read() async throws -> Data? { try await owner.nextChunk() }
        func abandon() { owner.stop() }
    }

    let request: URLRequest
    private let driver: LoadDriver
    private let load: LoadControl
    private let queue = DispatchQueue(label: "FerryURLSession.URLProtocol")
    private let inbox = Mutex(Inbox())
    private var loader: URLProtocol?

    private init(request: URLRequest, driver: LoadDriver, load: LoadControl) {
        self.request = request
        self.driver = driver
        self.load = load
    }

    static func start(_ type: URLProtocol.Type, for driver: LoadDriver, upload: TaskPlan.Upload?, in load: LoadControl)
        async throws -> Outcome
    {
        guard var request = driver.task.currentRequest else { throw CancellationError() }
        // As on Apple's platforms, a protocol finds an upload's body in the request's stream.
        switch upload {
        case .data(let data): request.httpBodyStream = InputStream(data: data)
        case .file(let url): request.httpBodyStream = InputStream(url: url)
        case .stream:
            guard let delegate = driver.task.taskDelegate else { break }
            request.httpBodyStream = try await driver.task.askForBodyStream(delegate, in: driver.session)
        case nil: break
        }
        let client = ProtocolLoad(request: type.canonicalRequest(for: request), driver: driver, load: load)
        client.queue.async {
            // A response that a session cached may belong to another user, so a protocol gets only those that the app
            // stored itself.
            let cached: CachedURLResponse? = driver.session.settings.urlCache?.cachedResponse(for: client.request)
                .flatMap { $0.record == nil ? $0 : nil }
            client.loader = type.init(task: driver.task, cachedResponse: cached, client: client)
            client.loader?.startLoading()
        }
        do {
            return try await client.head()
        } catch {
            client.stop()
            throw error
        }
    }

    private func head() async throws -> Outcome {
        while true {
            switch try await nextEvent() {
            case .response(let response):
                return reply(response)
            case .redirect(let next, let response):
                guard
                    let chosen = try await driver.hooks.approve(
                        next.withoutSecrets(sharedWith: request), after: response)
                else {
                    inbox.withLock { $0.events.append(.end(nil)) }
                    return reply(response)
                }
                stop()
                return .redirect(chosen)
            case .end(let error?):
                throw error
            case let early:
                // Many mocks give a body and no response.
                inbox.withLock { $0.events.prepend(early) }
                return reply(
                    URLResponse(
                        url: request.url ?? URL(filePath: "/"), mimeType: nil, expectedContentLength: -1,
                        textEncodingName: nil))
            }
        }
    }

    private func reply(_ response: URLResponse) -> Outcome {
        .reply(LoadDriver.Reply(response: response, body: FerryBody(provider: Body(owner: self), length: nil)))
    }

    private func nextChunk() async throws -> Data? {
        switch try await nextEvent() {
        case .data(let data):
            return data
        case .end(let error):
            stop()
            if let error { throw error }
            return nil
        default:
            return Data()
        }
    }

    /// Returns the next event. Authentication challenges are answered here and not returned.
    private func nextEvent() async throws -> Event {
        while true {
            try await load.checkpoint()
            let (event, isClosed, change) = inbox.withLock { ($0.events.popFirst(), $0.isClosed, $0.observers.add()) }
            guard !isClosed else { throw CancellationError() }
            switch event {
            case .challenge(let challenge): try await answer(challenge)
            case let event?: return event
            case nil: try await wait(for: change)
            }
        }
    }

    private func wait(for change: Promise<Void>) async throws {
        let own: Duration? =
            request.timeoutInterval == URLRequest(url: URL(filePath: "/")).timeoutInterval
            ? nil : FerryTimeouts.limit(request.timeoutInterval)
        let limit: Duration = own ?? driver.engine.configuration.timeouts.idle ?? FerryTimeouts.never
        let alarm: any Alarm = try driver.engine.platform.makeAlarm {
            change.interrupt(
                with: FerryError(.idleTimedOut, "The URLProtocol reported nothing for \(limit.spelledOut)"))
        }
        defer { alarm.cancel() }
        alarm.schedule(at: Uptime.now.after(limit))
        try load.watch(change)
        defer { load.unwatch(change) }
        try await change.value()
    }

    private func answer(_ challenge: URLAuthenticationChallenge) async throws {
        let (disposition, credential) = try await driver.task.askDelegate(about: challenge)
        queue.async {
            switch (disposition, credential) {
            case (.useCredential, let credential?): challenge.sender?.use(credential, for: challenge)
            case (.useCredential, nil): challenge.sender?.continueWithoutCredential(for: challenge)
            case (.performDefaultHandling, _): challenge.sender?.performDefaultHandling(for: challenge)
            case (.rejectProtectionSpace, _): challenge.sender?.rejectProtectionSpaceAndContinue(with: challenge)
            case (.cancelAuthenticationChallenge, _): challenge.sender?.cancel(challenge)
            }
        }
        if disposition == .cancelAuthenticationChallenge { throw CancellationError() }
    }

    private func stop() {
        let observers: Observers? = inbox.withLock { inbox in
            defer { inbox = Inbox(isClosed: true) }
            return inbox.isClosed ? nil : inbox.observers
        }
        guard let observers else { return }
        observers.notify()
        queue.async { self.loader.take()?.stopLoading() }
    }

    private func post(_ events: Event...) {
        inbox.withLock { inbox in
            for event in events where !inbox.isClosed { inbox.events.append(event) }
            return inbox.observers.take()
        }.notify()
    }

    func urlProtocol(_ protocol: URLProtocol, wasRedirectedTo request: URLRequest, redirectResponse: URLResponse) {
        post(.redirect(request, redirectResponse))
    }

    func urlProtocol(_ protocol: URLProtocol, cachedResponseIsValid cachedResponse: CachedURLResponse) {
        post(.response(cachedResponse.response), .data(cachedResponse.data), .end(nil))
    }

    func urlProtocol(
        _ protocol: URLProtocol, didReceive response: URLResponse, cacheStoragePolicy policy: URLCache.StoragePolicy
    ) {
        // It is not cached, since only the protocol knows which credentials it was loaded with.
        post(.response(response))
    }

    func urlProtocol(_ protocol: URLProtocol, didLoad data: Data) { post(.data(data)) }

    func urlProtocolDidFinishLoading(_ protocol: URLProtocol) { post(.end(nil)) }

    func urlProtocol(_ protocol: URLProtocol, didFailWithError error: any Error) { post(.end(error)) }

    func urlProtocol(_ protocol: URLProtocol, didReceive challenge: URLAuthenticationChallenge) {
        post(.challenge(challenge))
    }

    func urlProtocol(_ protocol: URLProtocol, didCancel challenge: URLAuthenticationChallenge) {
        post(.end(URLError(.userCancelledAuthentication)))
    }
}
