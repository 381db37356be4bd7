import Ferry
import FerryFoundationTypes
import Foundation
import Synchronization

/// Builds a task's requests, with hooks that pass redirects, challenges and other events to its delegate.
final class TaskHooks: Sendable {
    private struct State {
        var redirectCount: Int = 0
        /// A redirected request that a `URLProtocol` will handle.
        var diverted: URLRequest?
        var hasWaited: Bool = false
    }

    let task: URLSessionTask
    let session: URLSession
    private let configuration: FerrySession.Configuration
    private let state = Mutex(State())

    init(task: URLSessionTask, session: URLSession, engine: FerrySession) {
        self.task = task
        self.session = session
        configuration = engine.configuration
    }

    var redirectCount: Int { state.withLock { $0.redirectCount } }

    func takeDiversion() -> URLRequest? { state.withLock { $0.diverted.take() } }

    /// The request without a streamed body or an upload, which the caller adds.
    func request(for source: URLRequest) throws -> FerryRequest {
        var request: FerryRequest = try URLSessionTask.convert(source, for: configuration)
        // Capture self weakly, because responses, errors and cache refreshes retain their requests.
        if let limit = configuration.redirectPolicy.limit {
            request.redirectPolicy = .follow(limit: limit, allowing: configuration.redirectPolicy.permissions) {
                [weak self] in
                try await self?.follow($0)
            }
            request.redirectPolicy?.followsObsoleteStatuses = true
        }
        request.authenticator = TaskAuthentication(task: task, session: session, configuration: configuration)
            .makeAuthenticator()
        guard task.taskDelegate != nil else { return request }
        // A custom transport may reject a request that asks for 1xx responses.
        if configuration.transport == nil {
            request.informationalHandler = { [weak self] in await self?.report(informational: $0) }
        }
        request.connectivityObserver = { [weak self] in self?.reportWait() }
        return request
    }

    /// Asks the delegate about a redirect, and makes its answer the task's request.
    func approve(_ proposal: URLRequest, after response: URLResponse) async throws -> URLRequest? {
        var chosen: URLRequest? = proposal
        if let delegate = task.taskDelegate, let response = response as? HTTPURLResponse {
            chosen = try await task.ask { [task, session] reply in
                delegate.urlSession(
                    session, task: task, willPerformHTTPRedirection: response, newRequest: proposal,
                    completionHandler: reply)
            }
        }
        guard let chosen else { return nil }
        let count: Int = state.withLock { state in
            state.redirectCount += 1
            return state.redirectCount
        }
        if let limit = configuration.redirectPolicy.limit, count > limit {
            throw FerryError(.tooManyRedirects, "The server redirected more than \(limit) times, perhaps in a loop")
        }
        let safe: URLRequest = chosen.withoutSecrets(sharedWith: proposal)
        task.fields.withLock { $0.currentRequest = safe }
        return safe
    }

    private func follow(_ redirect: FerryRedirect) async throws -> FerryRequest? {
        guard let proposal = try await (configuration.redirectPolicy.hook ?? { $0.request })(redirect),
            var proposed = task.currentRequest
        else { return nil }
        proposed.adoptHead(of: proposal)
        if proposal.body == nil { proposed.dropBody() }
        // URLSession turns even a HEAD into a GET here.
        if redirect.response.status == 303 { proposed.httpMethod = "GET" }
        guard let chosen = try await approve(proposed, after: .make(redirect.response)) else { return nil }
        guard try session.protocolClass(for: task) == nil else {
            state.withLock { $0.diverted = chosen }
            return nil
        }

        var next: FerryRequest = try request(for: chosen)
        next.authenticator = proposal.authenticator
        next.values = proposal.values
        // An upload uses this handler to learn that the server supports resuming it.
        next.informationalHandler = proposal.informationalHandler ?? next.informationalHandler
        next.bypassesCache = proposal.bypassesCache
        next.timeouts = next.timeouts.filled(from: proposal.timeouts)
        if next.url == proposal.url { next.credential = proposal.credential }
        if let stream = chosen.httpBodyStream, stream !== proposed.httpBodyStream {
            next.body = task.streamedBody(startingWith: stream, in: session, mediaType: next.defaultMediaType)
        } else if chosen.httpBody == proposed.httpBody, next.method == proposal.method {
            next.body = proposal.body
        }
        // If the delegate built a new request, it lacks the headers that the session adds.
        for name in Self.sessionFields where !next.headers.contains(name) {
            next.headers[name] = proposal.headers[name]
        }
        if redirect.response.url.scheme?.lowercased() == "https" { try next.refuseBodyWithoutTLS() }
        return next
    }

    private static let sessionFields: [String] = [
        "Accept", "Accept-Encoding", "Connection", "If-Range", "Range", "Sec-WebSocket-Key", "Sec-WebSocket-Version",
        "Upgrade", "User-Agent",
    ]

    private func report(informational head: FerryResponse<Void>) async {
        guard let delegate = task.taskDelegate, let response = URLResponse.make(head) as? HTTPURLResponse else {
            return
        }
        try? await task.tell { [task, session] in
            delegate.urlSession(session, task: task, didReceiveInformationalResponse: response)
        }
    }

    private func reportWait() {
        guard let delegate = task.taskDelegate, !state.withLock({ exchange(&$0.hasWaited, with: true) }) else { return }
        task.enqueue { [task, session] in delegate.urlSession(session, taskIsWaitingForConnectivity: task) }
    }
}
