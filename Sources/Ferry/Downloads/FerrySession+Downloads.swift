import Dispatch
import FerryCore
import FoundationEssentials

extension FerrySession {
    /// Saves a URL to a file.
    @discardableResult
    public func download(from url: URL, to destination: URL) async throws -> FerryResponse<URL> {
        try await download(for: FerryRequest(url: url), to: destination)
    }

    /// Saves a response's body to a file, which appears, or replaces an earlier one, only when it is whole.
    ///
    /// - Throws: `unacceptableStatus` for a status other than 2xx, `diskFull` or `cannotWriteFile`. After any error
    ///   the destination is as it was.
    @discardableResult
    public func download(for request: FerryRequest, to destination: URL) async throws -> FerryResponse<URL> {
        try await download(try register(request, phase: .running), to: destination)
    }

    /// Makes a task that does what ``download(for:to:)`` does.
    public func downloadTask(for request: FerryRequest, to destination: URL) -> FerryTask<FerryResponse<URL>> {
        makeTask(for: request) { try await self.download($0, to: destination) }
    }

    /// Makes a download task that calls `completion` once, on `queue`, however it ends.
    public func downloadTask(
        for request: FerryRequest, to destination: URL, queue: DispatchQueue,
        completion: @escaping @Sendable (Result<FerryResponse<URL>, any Error>) -> Void
    ) -> FerryTask<FerryResponse<URL>> {
        makeTask(for: request, completion: queue.delivering(to: completion)) {
            try await self.download($0, to: destination)
        }
    }

    private func download(_ entry: LoadRegistry.Entry, to destination: URL) async throws -> FerryResponse<URL> {
        try await perform(entry) { load in
            do {
                return try await save(load, to: destination)
            } catch {
                throw error.addingContext(load.currentRequest, mayHaveReachedServer: load.hasReachedServer)
            }
        }
    }

    private func save(_ load: LoadControl, to destination: URL) async throws -> FerryResponse<URL> {
        // First, so that a folder that cannot be written to costs no request.
        let staged: StagedFile = try await BlockingPool.disk.runAbandonably(for: load) {
            try StagedFile(destination: try destination.filePath(or: .cannotWriteFile))
        }
        do {
            let response: FerryResponse<FerryBody> = try await fetch(load.originalRequest, for: load).validated()
            defer { response.body.abandon() }
            try await staged.file.append(contentsOf: response.body, for: load)
            try await BlockingPool.disk.run { try staged.commit() }
            return response.replacingBody(with: destination)
        } catch {
            try? await BlockingPool.disk.run { staged.discard() }
            throw error
        }
    }
}

extension OpenFile {
    /// Writes a body at the descriptor's position, and returns its length.
    @discardableResult
    func append(contentsOf body: FerryBody, for load: LoadControl?) async throws -> Int {
        var length: Int = 0
        for try await chunk in body {
            try await BlockingPool.disk.runAbandonably(for: load) { try self.write(chunk) }
            length += chunk.count
        }
        return length
    }
}
