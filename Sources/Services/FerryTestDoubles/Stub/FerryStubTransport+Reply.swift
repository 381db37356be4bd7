import FerryCore
import FerryPlatform

extension FerryStubTransport {
    /// What a stub does with a request.
    public struct Reply: Sendable {
        let play: @Sendable (FerryRequest) async throws -> FerryResponse<FerryBody>

        /// Returns a response. The body is omitted if the method or status forbids one.
        ///
        /// To control when each chunk arrives, pass `.stream` with an `AsyncThrowingStream` and keep its continuation.
        public static func reply(status: FerryStatus = 200, headers: FerryHeaders = [:], body: FerryBody = .empty)
            -> Self
        {
            Self { request in
                var headers: FerryHeaders = headers
                if !headers.contains("content-type") { headers["Content-Type"] = body.mediaType }
                let content: FerryBody = status.allowsBody(answering: request.method) ? body : .empty
                return FerryResponse(status: status, headers: headers, body: content, request: request)
            }
        }

        /// A response of plain text.
        public static func reply(_ text: String, status: FerryStatus = 200, headers: FerryHeaders = [:]) -> Self {
            .reply(status: status, headers: headers, body: .text(text))
        }

        /// A response whose body comes in these chunks, one for each read, and then ends, fails or hangs.
        public static func chunks(
            _ chunks: [Data], then ending: Ending = .finish, status: FerryStatus = 200, headers: FerryHeaders = [:]
        ) -> Self {
            let provider: RestartableBody = RestartableBody { ChunkReader(chunks: chunks[...], ending: ending) }
            return .reply(status: status, headers: headers, body: FerryBody(provider: provider, length: nil))
        }

        /// Throws a `FerryError` with this code. Its `mayHaveReachedServer` is set as it would be for a real failure.
        public static func fail(_ code: FerryError.Code) -> Self { .fail(with: FerryError.stubbed(code)) }

        /// Throws this error.
        public static func fail(with error: any Error) -> Self { Self { _ in throw error } }

        /// Waits until the request is cancelled or reaches its total timeout.
        public static var hang: Self { Self { _ in try await Promise<FerryResponse<FerryBody>>().value() } }
    }

    /// What follows the last chunk of a body.
    public struct Ending: Sendable {
        fileprivate let play: @Sendable () async throws -> Void

        /// The body ends normally.
        public static var finish: Self { Self {} }

        /// Reading throws a `FerryError` of this code.
        public static func fail(_ code: FerryError.Code) -> Self { Self { throw FerryError.stubbed(code) } }

        /// Reading waits until the request is cancelled or its total timeout is up.
        public static var hang: Self { Self { try await Promise<Void>().value() } }
    }
}

private final class ChunkReader: BodyReader {
    private var chunks: ArraySlice<Data>
    private let ending: FerryStubTransport.Ending

    init(chunks: ArraySlice<Data>, ending: FerryStubTransport.Ending) {
        self.chunks = chunks
        self.ending = ending
    }

    func read() async throws -> Data? {
        if let chunk = chunks.popFirst() { return chunk }
        try await ending.play()
        return nil
    }
}

extension FerryError {
    fileprivate static func stubbed(_ code: Code) -> FerryError {
        let beforeSending: Set<Code> = [
            .hostNotFound, .cannotConnect, .connectTimedOut, .requestRefused, .tlsFailed, .certificateUntrusted,
            .certificateExpired, .certificateNotYetValid, .certificateWrongHost, .pinMismatch, .proxyFailed,
            .proxyAuthenticationRequired, .meteredPathForbidden, .cellularPathForbidden, .networkStateUnavailable,
            .invalidURL, .unsupportedScheme, .invalidRequest, .invalidHeader, .invalidConfiguration,
            .unsupportedSetting, .sessionInvalidated, .addressForbidden,
        ]
        var error = FerryError(code, "The stub failed with \(code)")
        error.mayHaveReachedServer = !beforeSending.contains(code)
        return error
    }
}
