import Dispatch
import FerryCore
import FerryPlatform

extension FerrySession {
    /// Makes a task that does what ``data(for:)`` does. To upload, give the request a body.
    public func dataTask(for request: FerryRequest) -> FerryTask<FerryResponse<Data>> {
        makeTask(for: request) { entry in try await self.run(entry) { try await self.buffer($0) } }
    }

    /// Makes a task that calls `completion` once, on `queue`, whether it succeeds, fails or is cancelled.
    ///
    /// ```swift
    /// session.dataTask(for: request, queue: .main) { result in show(result) }.resume()
    /// ```
    public func dataTask(
        for request: FerryRequest, queue: DispatchQueue,
        completion: @escaping @Sendable (Result<FerryResponse<Data>, any Error>) -> Void
    ) -> FerryTask<FerryResponse<Data>> {
        makeTask(for: request, completion: queue.delivering(to: completion)) { entry in
            try await self.run(entry) { try await self.buffer($0) }
        }
    }

    /// Makes a task that does what ``stream(_:_:)`` does.
    public func streamTask<Value: Sendable>(
        for request: FerryRequest, _ body: @escaping @Sendable (FerryResponse<FerryBody>) async throws -> Value
    ) -> FerryTask<Value> {
        makeTask(for: request) { entry in try await self.run(entry) { try await LentBody.lend($0, to: body) } }
    }

    /// - Parameter work: Runs the load and ends it, as `perform` does.
    package func makeTask<Value: Sendable>(
        for request: FerryRequest, completion: (@Sendable (Result<Value, any Error>) -> Void)? = nil,
        work: @escaping @Sendable (LoadRegistry.Entry) async throws -> Value
    ) -> FerryTask<Value> {
        let load = LoadControl(request: request, phase: .ready)
        let entry: LoadRegistry.Entry = registry.add(load) ?? registry.refuse(load)
        let task: Task<Value, any Error> = Task { @concurrent in
            let result: Result<Value, any Error>
            do { result = .success(try await work(entry)) } catch { result = .failure(error) }
            completion?(result)
            return try result.get()
        }
        // Cancel the Swift task too, so that cancellation reaches a `streamTask` closure.
        try? load.watch(TaskCanceller { task.cancel() })
        return FerryTask(entry: entry, ownsLoad: true) { try await task.value }
    }
}

private final class TaskCanceller: Interruptible {
    private let cancel: @Sendable () -> Void

    init(cancel: @escaping @Sendable () -> Void) { self.cancel = cancel }

    /// Only cancellation is forwarded. Other errors must reach the caller unchanged.
    func interrupt(with error: any Error) { if error is CancellationError { cancel() } }
}

extension DispatchQueue {
    package func delivering<Value: Sendable>(to completion: @escaping @Sendable (Value) -> Void)
        -> @Sendable (Value) -> Void
    {
        { value in self.async { completion(value) } }
    }
}
