import FerryCore
import FerryPlatform

extension FerrySession {
    /// Loads a URL into memory.
    public func data(from url: URL) async throws -> FerryResponse<Data> { try await data(for: FerryRequest(url: url)) }

    /// Sends a request and reads its response into memory. An error status such as 404 does not throw.
    ///
    /// - Throws: `bodyTooLarge` if the body exceeds ``Configuration/maximumBufferedBodyBytes``.
    public func data(for request: FerryRequest) async throws -> FerryResponse<Data> {
        try await run(try register(request, phase: .running)) { try await buffer($0) }
    }

    /// Sends a request, and calls `body` with the streamed response as soon as its headers arrive.
    ///
    /// ```swift
    /// try await session.stream(request) { response in
    ///     for try await chunk in response.body { digest.update(chunk) }
    /// }
    /// ```
    ///
    /// The network is read only as fast as `body` consumes it. Leaving the closure cancels the rest, and reading the
    /// body afterwards throws `bodyOutOfScope`. To keep a response, use ``open(_:)``.
    public func stream<Value>(
        _ request: FerryRequest, _ body: (FerryResponse<FerryBody>) async throws -> Value
    ) async throws -> Value {
        try await run(try register(request, phase: .running)) { try await LentBody.lend($0, to: body) }
    }

    /// Loads a URL as a sequence of bytes.
    public func bytes(from url: URL) async throws -> FerryResponse<FerryBody.Bytes> {
        try await bytes(for: FerryRequest(url: url))
    }

    /// Sends a request, and returns its body as a sequence of bytes once the headers arrive.
    ///
    /// The load ends when the body is fully read or released. After a `break`, it holds its connection for as long as
    /// you keep the response.
    public func bytes(for request: FerryRequest) async throws -> FerryResponse<FerryBody.Bytes> {
        let response: FerryResponse<FerryBody> = try await open(request)
        return response.replacingBody(with: response.body.bytes)
    }

    /// Loads a URL as a sequence of lines, decoded by the response's charset.
    public func lines(from url: URL) async throws -> FerryResponse<FerryBody.Lines> {
        try await lines(for: FerryRequest(url: url))
    }

    /// Sends a request, and returns its body as a sequence of lines once the headers arrive.
    ///
    /// The load ends when the body is fully read or released. After a `break`, it holds its connection for as long as
    /// you keep the response.
    public func lines(for request: FerryRequest) async throws -> FerryResponse<FerryBody.Lines> {
        let response: FerryResponse<FerryBody> = try await open(request)
        return response.replacingBody(with: response.body.lines(charset: response.textEncodingName))
    }

    /// Sends `body`, such as a stream or a form, instead of the request's own body. A GET becomes a POST.
    ///
    /// - Throws: `unsafeRedirect` on a 301 or 302, which means that the server did not accept the body. For a form that
    ///   redirects to its result, use ``data(for:)``.
    public func upload(for request: FerryRequest, from body: FerryBody) async throws -> FerryResponse<Data> {
        var request: FerryRequest = request
        request.body = body
        request.isUpload = true
        if request.method == .get { request.method = .post }
        return try await data(for: request)
    }

    /// Sends `data` as the request's body. A GET becomes a POST.
    public func upload(for request: FerryRequest, from data: Data) async throws -> FerryResponse<Data> {
        try await upload(for: request, from: .data(data))
    }

    @inline(__always)
    package func buffer(
        _ response: FerryResponse<FerryBody>, upTo limit: Int? = nil
    ) async throws -> FerryResponse<Data> {
        let limit: Int = limit ?? configuration.maximumBufferedBodyBytes
        if case .data(let data) = response.body.storage, data.count <= limit {
            return response.replacingBody(with: data)
        }
        do {
            return response.replacingBody(with: try await response.body.collect(upTo: limit))
        } catch {
            throw error.addingContext(response.request, mayHaveReachedServer: true)
        }
    }
}
