import Ferry
import FerryFoundationTypes
import Foundation
import Synchronization

/// Runs a data, upload or download task: gets its response, and delivers the body to its handler or delegate.
final class LoadDriver: TaskDriver {
    /// A response, from the engine or from a `URLProtocol`.
    struct Reply: Sendable {
        let response: URLResponse
        let body: FerryBody
        /// Nil if the response came from a `URLProtocol`.
        var original: FerryResponse<FerryBody>?
    }

    let task: URLSessionTask
    let plan: TaskPlan
    let session: URLSession
    let engine: FerrySession
    let hooks: TaskHooks
    let cacheProposals = CacheProposals()

    init(task: URLSessionTask, plan: TaskPlan, session: URLSession, engine: FerrySession) {
        self.task = task
        self.plan = plan
        self.session = session
        self.engine = engine
        hooks = TaskHooks(task: task, session: session, engine: engine)
    }

    func run() async throws -> TaskContent {
        guard let url = task.currentRequest?.url else { throw FerryError(.unsupportedScheme, "The request has no URL") }
        let started = Date()
        let entry: LoadRegistry.Entry = try engine.register(FerryRequest(url: url), phase: .running)
        task.adopt(entry.load)
        let sendWatcher: Task<Void, Never>? = watchSending(entry.load)
        defer {
            sendWatcher?.cancel()
            keepUploadResumeData(of: entry.load)
            cacheProposals.close()
            let holder: URLSessionTask = task.fields.withLock { $0.successor } ?? task
            if holder.taskDelegate != nil {
                let metrics = URLSessionTaskMetrics(
                    FerryMetrics(entry.load.hopLog), of: holder, started: started, redirectCount: hooks.redirectCount)
                holder.fields.withLock { $0.metrics = metrics }
            }
        }
        return try await engine.perform(entry) { load in
            if let download = task as? URLSessionDownloadTask {
                return .file(try await self.download(download, in: load))
            }
            let reply: Reply = try await open(in: load)
            defer { reply.body.abandon() }
            let content: TaskContent = try await deliver(reply, in: load)
            noteSent(by: load)
            try await offerToCache()
            return content
        }
    }

    /// Gets the final response's headers, from the engine or from a `URLProtocol` that handles the request or one of
    /// its redirects.
    ///
    /// - Parameter range: The fields that ask for the rest of a download.
    func open(in load: LoadControl, range: FerryHeaders = [:]) async throws -> Reply {
        var upload: TaskPlan.Upload? = plan.upload
        var redirectingSchemes: Set<String> = []
        while let source = task.currentRequest {
            let next: URLRequest
            if let type = try session.protocolClass(for: task) {
                switch try await ProtocolLoad.start(type, for: self, upload: upload, in: load) {
                case .reply(let reply): return noting(reply, of: load)
                case .redirect(let request): next = request
                }
            } else {
                var request: FerryRequest = try request(for: source, upload: upload)
                try Self.checkRedirect(to: request, from: redirectingSchemes)
                request.headers.addMissing(from: range)
                request.bypassesCache = task is URLSessionDownloadTask
                let response: FerryResponse<FerryBody> = try await fetch(request, in: load)
                guard let diverted = hooks.takeDiversion() else {
                    return noting(Reply(response: .make(response), body: response.body, original: response), of: load)
                }
                response.body.abandon()
                next = diverted
            }
            if next.httpMethod != source.httpMethod { upload = nil }
            redirectingSchemes.insert(source.url?.scheme?.lowercased() ?? "")
        }
        throw CancellationError()
    }

    /// Checks a redirect from a `URLProtocol`, which may relay a server's redirect that the session has not checked.
    private static func checkRedirect(to request: FerryRequest, from schemes: Set<String>) throws {
        let web: Set<String> = ["http", "https"]
        if !schemes.isDisjoint(with: web), !web.contains(request.url.scheme?.lowercased() ?? "") {
            throw FerryError(.invalidRedirect, "The server redirected to a URL that is not http or https")
        }
        if schemes.contains("https") { try request.refuseBodyWithoutTLS() }
    }

    private func request(for source: URLRequest, upload: TaskPlan.Upload?) throws -> FerryRequest {
        var request: FerryRequest = try hooks.request(for: source)
        switch upload {
        case .data(let data): request.body = .data(data, mediaType: request.defaultMediaType)
        case .file(let url): request.body = .file(url, mediaType: "application/octet-stream")
        case .stream, nil:
            guard upload != nil || source.httpBodyStream != nil else { break }
            // A streamed upload starts with its delegate's stream, unless there is no delegate to ask.
            let first: InputStream? = upload == nil || task.taskDelegate == nil ? source.httpBodyStream : nil
            request.body = task.streamedBody(startingWith: first, in: session, mediaType: request.defaultMediaType)
        }
        if dataDelegate != nil { request.values[CacheProposals.self] = cacheProposals }
        return request
    }

    private var dataDelegate: (any URLSessionDataDelegate)? {
        task.contentDelegate(as: (any URLSessionDataDelegate).self)
    }

    private func noting(_ reply: Reply, of load: LoadControl) -> Reply {
        noteSent(by: load)
        task.noteResponse(reply.response)
        return reply
    }

    // MARK: The request's body

    private func watchSending(_ load: LoadControl) -> Task<Void, Never>? {
        guard plan.upload != nil || plan.request?.httpBody != nil || plan.request?.httpBodyStream != nil else {
            return nil
        }
        return Task { @concurrent [self] in
            var last: FerryProgress?
            while let progress = await load.progress(after: last), !Task.isCancelled {
                defer { last = progress }
                guard progress.bytesSent != last?.bytesSent ?? 0 else { continue }
                noteSent(by: load)
                // A slow delegate gets the latest count, and not a backlog.
                if task.taskDelegate != nil { try? await task.tell {} }
            }
        }
    }

    private let sendReport = Mutex(())

    private func noteSent(by load: LoadControl) {
        // The watcher and the load both report, and an older count must not follow a newer one.
        sendReport.withLock { _ in
            let progress: FerryProgress = load.progress
            if progress.bytesSent > 0 { task.noteSent(progress.bytesSent, of: progress.bytesExpectedToSend) }
        }
    }

    // MARK: The response's body

    private func deliver(_ reply: Reply, in load: LoadControl) async throws -> TaskContent {
        guard let dataTask = task as? URLSessionDataTask else { return .none }
        let delegate: (any URLSessionDataDelegate)? = dataDelegate
        if let delegate {
            let disposition: URLSession.ResponseDisposition = try await task.ask { [session] answer in
                delegate.urlSession(session, dataTask: dataTask, didReceive: reply.response, completionHandler: answer)
            }
            switch disposition {
            case .allow: break
            case .cancel: throw CancellationError()
            case .becomeDownload where plan.completion == nil:
                let download: URLSessionDownloadTask = try task.becomeDownload(in: session)
                try await download.tell { [session] in
                    delegate.urlSession(session, dataTask: dataTask, didBecome: download)
                }
                return .file(try await save(reply, for: download, in: load))
            case .becomeDownload:
                throw FerryError(.unsupportedSetting, "A task with a completion handler cannot become a download")
            case .becomeStream:
                throw FerryError(.unsupportedSetting, "There are no stream tasks on Linux; use FerrySession's upgrade")
            }
        }
        if case .stream(let handler) = plan.completion { return try await lend(reply, to: handler, in: load) }

        let limit: Int = engine.configuration.maximumBufferedBodyBytes
        var whole = Data()
        var count: Int64 = 0
        for try await chunk in reply.body {
            count += Int64(chunk.count)
            if plan.completion != nil {
                guard max(count, reply.body.length ?? 0) <= limit else {
                    throw FerryError(
                        .bodyTooLarge,
                        "The body exceeds the limit of \(limit) bytes in memory (maximumBufferedBodyBytes)")
                }
                if whole.isEmpty { whole = chunk } else { whole.append(chunk) }
            }
            try await task.noteReceived(count, added: Int64(chunk.count))
            if let delegate {
                try await task.tell { [session] in delegate.urlSession(session, dataTask: dataTask, didReceive: chunk) }
            }
        }
        try await load.checkpoint()
        return .data(whole)
    }

    /// Gives the body to `bytes`, and waits until it has been read or dropped.
    private func lend(_ reply: Reply, to handler: TaskPlan.Handler<FerryBody>, in load: LoadControl) async throws
        -> TaskContent
    {
        let ending = Promise<FerryBody.End>()
        try load.watch(ending)
        defer { load.unwatch(ending) }
        handler(reply.body.onEnd { ending.settle(.success($0)) }, reply.response, nil)
        let end: FerryBody.End = try await ending.value()
        try await task.noteReceived(end.byteCount, added: end.byteCount)
        if let error = end.error { throw error }
        return .none
    }

    /// Lets the delegate alter or refuse what the cache would store.
    private func offerToCache() async throws {
        for (proposal, url) in cacheProposals.close() {
            guard let cache = session.settings.urlCache else { return }
            var chosen: CachedURLResponse? = proposal
            if let delegate = dataDelegate, let dataTask = task as? URLSessionDataTask, task.state != .completed {
                chosen = try await task.ask { [session] answer in
                    delegate.urlSession(
                        session, dataTask: dataTask, willCacheResponse: proposal, completionHandler: answer)
                }
            }
            guard let response = chosen?.keepingRecord(of: proposal) else { continue }
            try await BlockingPool.disk.run { cache.storeCachedResponse(response, for: URLRequest(url: url)) }
        }
    }
}
