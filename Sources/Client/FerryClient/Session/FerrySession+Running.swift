import FerryCore

extension FerrySession {
    package func register(_ request: FerryRequest, phase: FerryTaskState) throws(FerryError) -> LoadRegistry.Entry {
        guard let entry = registry.add(LoadControl(request: request, phase: phase)) else {
            throw FerryError.invalidated.during(request, mayHaveReachedServer: false)
        }
        return entry
    }

    /// Runs a load, passes its response to `body`, and ends the load when `body` returns.
    @inline(__always)
    package func run<Value>(
        _ entry: LoadRegistry.Entry, _ body: (FerryResponse<FerryBody>) async throws -> Value
    ) async throws -> Value {
        try await perform(entry) { load in
            let response: FerryResponse<FerryBody> = try await fetch(load.originalRequest, for: load)
            defer { response.body.abandon() }
            return try await body(response)
        }
    }

    /// Runs `work`, which may fetch several times, as one load with one total timeout. Errors are rethrown unchanged,
    /// since they may be the caller's own.
    @inline(__always)
    package func perform<Value>(_ entry: LoadRegistry.Entry, _ work: (LoadControl) async throws -> Value) async throws
        -> Value
    {
        let scope = try await LoadScope(
            starting: entry, defaultTimeout: configuration.timeouts.total, on: platform)
        do {
            let value: Value = try await work(entry.load)
            scope.end(error: nil)
            return value
        } catch {
            scope.end(error: error)
            throw error
        }
    }

    /// Sends a request, and returns a streamed response that you can keep, as soon as its headers arrive.
    ///
    /// ```swift
    /// let response = try await session.open(request)
    /// for try await chunk in response.body { digest.update(chunk) }
    /// ```
    ///
    /// Any task may read the body, but only once. The load holds its connection until the body is fully read, fails or
    /// is released.
    public func open(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let entry: LoadRegistry.Entry = try register(request, phase: .running)
        let scope = try await LoadScope(
            starting: entry, defaultTimeout: configuration.timeouts.total, on: platform)
        do {
            var response: FerryResponse<FerryBody> = try await fetch(request, for: entry.load)
            response.body = try EscapedBody.wrap(response.body, ending: scope)
            return response
        } catch {
            let load: LoadControl = entry.load
            let error: any Error = error.addingContext(of: load)
            scope.end(error: error)
            throw error
        }
    }

    /// Sends a request through every layer as part of `load`, and returns the final response's head.
    package func fetch(_ request: FerryRequest, for load: LoadControl) async throws -> FerryResponse<FerryBody> {
        do {
            var response: FerryResponse<FerryBody> = try await pipeline.get().send(request, for: load)
            response.originalRequest = load.originalRequest
            load.noteResponseIsFinal()
            if !load.isClear { try await load.checkpoint() }
            return response
        } catch {
            throw error.addingContext(of: load)
        }
    }
}

extension FerryError {
    package static var invalidated: FerryError { FerryError(.sessionInvalidated, "The session has been invalidated") }
}
