import FerryCore
import FerryPlatform

extension FerryResponse where Body == Data {
    /// Returns the response if its status is among `codes`.
    ///
    /// - Throws: `unacceptableStatus`, with the response in ``FerryError/response``.
    @discardableResult
    public func validated<Codes: Collection<Int>>(accepting codes: Codes = 200..<300) throws -> Self {
        guard codes.contains(status.code) else { throw statusError() }
        return self
    }

    fileprivate func statusError(cause: (any Error)? = nil) -> FerryError {
        error(.unacceptableStatus, "The server answered \(status)", cause: cause)
    }

    /// An error about this response, which it carries.
    package func error(_ code: FerryError.Code, _ message: String, cause: (any Error)? = nil) -> FerryError {
        var error: FerryError = FerryError(code, message, cause: cause).during(request, mayHaveReachedServer: true)
        error.response = self
        return error
    }
}

extension FerryResponse where Body == FerryBody {
    /// Returns the response, with its body unread, if its status is among `codes`.
    ///
    /// - Throws: `unacceptableStatus`, with the response and the first 64 KiB of its body in ``FerryError/response``.
    ///   If reading the body fails, the error has the bytes that arrived, and that failure as its cause.
    @discardableResult
    public func validated<Codes: Collection<Int>>(accepting codes: Codes = 200..<300) async throws -> Self {
        if codes.contains(status.code) { return self }
        defer { body.abandon() }
        let limit: Int = 64 << 10
        var start = Data()
        var cause: (any Error)?
        do {
            var chunks: FerryBody.AsyncIterator = body.makeAsyncIterator()
            while start.count < limit, let chunk = try await chunks.next() {
                start.append(chunk.prefix(limit - start.count))
            }
        } catch {
            if error is CancellationError { throw error }
            cause = error
        }
        throw replacingBody(with: start).statusError(cause: cause)
    }
}
