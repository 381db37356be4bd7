import Ferry
import FerryPlatform

extension FerryResourceLoader {
    func perform(_ run: Run) async {
        var request: FerryRequest = Resource.request(for: run.url)
        request.retryPolicy = .never
        do {
            if let response = try await download(request, for: run) {
                while let resource = update({ $0.board.nextResource(for: run) }) {
                    await decode(resource, from: response, for: run)
                }
            }
        } catch {
            for asker in update({ $0.board.fail(run) }) { asker.settle(.failure(error)) }
        }
        update { state in
            state.tasks[run] = nil
            state.board.end(run)
        }
    }

    /// Downloads the body. After a failure that will be retried, waits for the retry's delay and returns nil.
    private func download(_ request: FerryRequest, for run: Run) async throws -> FerryResponse<Data>? {
        do {
            return try await session.stream(request) { response in
                try await session.buffer(try await response.validated(), upTo: configuration.maximumDownloadBytes)
            }
        } catch let error as FerryError {
            guard let retry = retry(run, of: request, after: error),
                try await configuration.retryPolicy.hook?(retry) ?? true
            else { throw error }
            try await session.configuration.clock.sleep(for: retry.delay)
            return nil
        }
    }

    private func retry(_ run: Run, of request: FerryRequest, after error: FerryError) -> FerryRetry? {
        let attempt = RetrySchedule.Attempt(
            outcome: error.response.map { .success($0.replacingBody(with: ())) } ?? .failure(error),
            hasReachedServer: error.mayHaveReachedServer, timeLeft: nil, now: Date())
        let schedule = RetrySchedule(policy: configuration.retryPolicy, request: request)
        return update { $0.board.retry(run, after: attempt, by: schedule, chance: .random(in: 0...1)) }
    }

    private func decode(_ resource: Resource, from response: FerryResponse<Data>, for run: Run) async {
        do {
            let value: Resource.Value = try await DecodingExecutor.run { try resource.decode(response) }
            let byteCount: Int = resource.byteCount(of: value)
            let (askers, _): (Set<Answer<Resource.Value>>, [Resource.Value]) = update { state in
                // An abandoned run's bytes may predate a cache removal, or be older than those of the run that replaced
                // it.
                guard state.board.isCurrent(run) else { return ([], []) }
                let dropped: [Resource.Value] = state.cache.insert(value, byteCount: byteCount, for: resource)
                return (state.board.settle(resource, by: run), dropped)
            }
            for asker in askers { asker.settle(.success(value)) }
        } catch {
            if !Task.isCancelled {
                // Otherwise a captive portal's page or a corrupt file would be served from the cache until it expires.
                for url in Set([run.url, response.url]) { try? await session.cache?.removeResponses(for: url) }
            }
            let error: any Error = error.addingContext(response.request, mayHaveReachedServer: true)
            for asker in update({ $0.board.settle(resource, by: run) }) { asker.settle(.failure(error)) }
        }
    }
}
