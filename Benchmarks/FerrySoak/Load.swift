import Dispatch
import Ferry
import FoundationEssentials

/// Carries out one plan, and reports an outcome that the plan does not explain.
struct Load: Sendable {
    let plan: Plan
    let session: FerrySession
    let site: Site
    let ledger: Ledger

    func run() async {
        ledger.begin(plan.id)
        var failure: (any Error)?
        do { try await callAndCancel() } catch { failure = error }
        // A completion handler counts its own calls.
        if plan.call != .callback { ledger.end(plan.id) }
        let began: Double = ledger.close(plan.id)
        if plan.call == .post {
            let isUnsent: Bool = (failure as? FerryError)?.mayHaveReachedServer == false
            report("post", plan.id, failure == nil ? "succeeded" : isUnsent ? "unsent" : "unknown")
        }
        switch failure {
        case nil:
            ledger.tally("succeeded")
            if plan.isLarge { ledger.tally("large downloads") }
        case is CancellationError where plan.cancelAfter != nil:
            ledger.tally("cancelled")
        case let error as FerryError:
            ledger.tally("failed: \(error.code)")
            guard !isExpected(error.code) else { return }
            report("failure", began, monotonicTime(), error.code, "\(plan.summary): \(error.message)")
            // Or an outage would use up the run.
            try? await Task.sleep(for: .milliseconds(50))
        case let error?:
            report("violation", (error as? Violation)?.check ?? "failures", "\(plan.summary): \(error)")
        }
    }

    private func isExpected(_ code: FerryError.Code) -> Bool {
        switch code {
        case .totalTimedOut: plan.totalTimeout != nil
        case .idleTimedOut: plan.fault == "stall" || plan.fault == "silence"
        // On HTTP/2 a dropped connection takes other requests with it.
        case .connectionLost, .truncatedBody: plan.fault != nil || (plan.isFaultyServer && plan.origin == 2)
        default: false
        }
    }

    private func callAndCancel() async throws {
        guard let delay = plan.cancelAfter else { return try await call() }
        let work: Task<Void, any Error> = Task { try await call() }
        if delay > .microseconds(20) { try await Task.sleep(for: delay) }
        work.cancel()
        try await work.value
    }

    private func call() async throws {
        switch plan.call {
        case .data: try check(try await session.data(for: request()))
        case .stream, .abandon: try await stream()
        case .task, .suspend: try await task()
        case .callback: try await callback()
        case .download, .resumable: try await download()
        case .post, .put: try await upload()
        }
    }

    func request() throws -> FerryRequest {
        var request: FerryRequest = try Site.request(plan.url)
        request.headers["X-Id"] = "\(plan.id)"
        request.timeouts.total = plan.totalTimeout
        if let fault = plan.fault {
            request.headers["X-Fault"] = "\(fault) \(plan.variant % 100)"
            if fault == "stall" || fault == "silence" { request.timeouts.idle = .milliseconds(50) }
        }
        return request
    }

    private func stream() async throws {
        try await session.stream(request()) { response in
            try checkHead(of: response)
            var body = Data()
            for try await chunk in response.body {
                body += chunk
                guard plan.call == .abandon else { continue }
                guard site.content(plan.file).prefix(body.count) == body else { break }
                return
            }
            try site.check(body, is: plan.file)
        }
    }

    private func task() async throws {
        let task: FerryTask<FerryResponse<Data>> = session.dataTask(for: try request())
        task.resume()
        if plan.call == .suspend {
            try? await Task.sleep(for: .microseconds(plan.variant % 2_000))
            task.suspend()
            try? await Task.sleep(for: .milliseconds(1))
            task.resume()
        }
        try check(try await task.value)
    }

    private func callback() async throws {
        let (results, sink) = AsyncStream<Result<FerryResponse<Data>, any Error>>.makeStream()
        let task: FerryTask<FerryResponse<Data>> = session.dataTask(for: try request(), queue: .global()) { result in
            if ledger.end(plan.id) { sink.yield(result) }
        }
        task.resume()
        // In a task of its own, which goes on waiting for the handler after a cancellation.
        let waiter: Task<Void, any Error> = Task {
            for await result in results { return try check(result.get()) }
        }
        try await withTaskCancellationHandler {
            try await waiter.value
        } onCancel: {
            task.cancel()
        }
    }

    private func check(_ response: FerryResponse<Data>) throws {
        try checkHead(of: response)
        try site.check(response.body, is: plan.file)
    }

    func checkHead<Body>(of response: FerryResponse<Body>) throws {
        // nginx says so of an upload while the server behind it restarts.
        if response.status.code == 502 { throw FerryError(.unacceptableStatus, "The gateway failed") }
        guard response.status.code / 100 == 2 else { throw Violation("bodies", "the status is \(response.status)") }
        if plan.route == .cached { return ledger.tally("cache: \(response.cacheVerdict)") }
        guard response.headers["X-Id"] == "\(plan.id)" else { throw Violation("bodies", "the response is another's") }
        ledger.tally(response.version == .http2 ? "HTTP/2" : "HTTP/1.1")
        if plan.route == .cookie, response.headers["X-Cookie"] != nil { ledger.tally("cookies sent back") }
    }
}
