import Ferry
import Foundation
import Synchronization

extension URLSession {
    /// Sends a request, and reads its response into memory.
    public func data(for request: URLRequest, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (
        Data, URLResponse
    ) {
        try await load(URLSessionDataTask(), TaskPlan(request), delegate: delegate, as: TaskPlan.Completion.data)
    }

    /// Loads a URL into memory.
    public func data(from url: URL, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (Data, URLResponse) {
        try await data(for: URLRequest(url: url), delegate: delegate)
    }

    /// Sends data in place of the request's own body, and reads the response into memory.
    public func upload(for request: URLRequest, from bodyData: Data, delegate: (any URLSessionTaskDelegate)? = nil)
        async throws -> (Data, URLResponse)
    {
        try await load(
            URLSessionUploadTask(), TaskPlan(request, upload: .data(bodyData)), delegate: delegate,
            as: TaskPlan.Completion.data)
    }

    /// Sends a file in place of the request's own body, and reads the response into memory.
    public func upload(for request: URLRequest, fromFile fileURL: URL, delegate: (any URLSessionTaskDelegate)? = nil)
        async throws -> (Data, URLResponse)
    {
        try await load(
            URLSessionUploadTask(), TaskPlan(request, upload: .file(fileURL)), delegate: delegate,
            as: TaskPlan.Completion.data)
    }

    /// Saves a response's body, whatever its status, to a temporary file, which is yours to move or remove.
    public func download(for request: URLRequest, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (
        URL, URLResponse
    ) {
        try await load(URLSessionDownloadTask(), TaskPlan(request), delegate: delegate, as: TaskPlan.Completion.file)
    }

    /// Saves a URL's content to a temporary file, which is yours to move or remove.
    public func download(from url: URL, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (
        URL, URLResponse
    ) {
        try await download(for: URLRequest(url: url), delegate: delegate)
    }

    /// Resumes a download that was cancelled or has failed.
    public func download(resumeFrom resumeData: Data, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (
        URL, URLResponse
    ) {
        try await load(
            URLSessionDownloadTask(), TaskPlan(resuming: resumeData), delegate: delegate, as: TaskPlan.Completion.file)
    }

    /// Sends a request, and returns as soon as the response headers arrive. The task ends when its bytes are fully read
    /// or released.
    public func bytes(for request: URLRequest, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (
        AsyncBytes, URLResponse
    ) {
        let task = URLSessionDataTask()
        let (body, response): (FerryBody, URLResponse) = try await load(
            task, TaskPlan(request), delegate: delegate, as: TaskPlan.Completion.stream)
        return (AsyncBytes(task: task, body: body), response)
    }

    /// Loads a URL as a sequence of bytes.
    public func bytes(from url: URL, delegate: (any URLSessionTaskDelegate)? = nil) async throws -> (
        AsyncBytes, URLResponse
    ) {
        try await bytes(for: URLRequest(url: url), delegate: delegate)
    }

    private func load<Content: Sendable>(
        _ task: URLSessionTask, _ plan: TaskPlan, delegate: (any URLSessionTaskDelegate)?,
        as completion: (@escaping TaskPlan.Handler<Content>) -> TaskPlan.Completion
    ) async throws -> (Content, URLResponse) {
        // The task must not keep the result, since dropping a streamed body is what cancels it.
        let waiter = Mutex<CheckedContinuation<(Content, URLResponse), any Error>?>(nil)
        var plan: TaskPlan = plan
        plan.isAwaited = true
        plan.completion = completion { content, response, error in
            guard let waiter = waiter.withLock({ $0.take() }) else { return }
            if let content, let response {
                waiter.resume(returning: (content, response))
            } else {
                waiter.resume(throwing: error ?? URLError(.unknown))
            }
        }
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                waiter.withLock { $0 = continuation }
                task.delegate = delegate
                _ = add(task, plan)
                if Task.isCancelled { task.cancel() } else { task.resume() }
            }
        } onCancel: {
            task.cancel()
        }
    }
}

// A default argument cannot satisfy a protocol's requirement, and apps declare these in protocols for their mocks.
extension URLSession {
    /// Sends a request, and reads its response into memory.
    public func data(for request: URLRequest) async throws -> (Data, URLResponse) {
        try await data(for: request, delegate: nil)
    }

    /// Loads a URL into memory.
    public func data(from url: URL) async throws -> (Data, URLResponse) { try await data(from: url, delegate: nil) }

    /// Sends data in place of the request's own body, and reads the response into memory.
    public func upload(for request: URLRequest, from bodyData: Data) async throws -> (Data, URLResponse) {
        try await upload(for: request, from: bodyData, delegate: nil)
    }

    /// Sends a file in place of the request's own body, and reads the response into memory.
    public func upload(for request: URLRequest, fromFile fileURL: URL) async throws -> (Data, URLResponse) {
        try await upload(for: request, fromFile: fileURL, delegate: nil)
    }
}
