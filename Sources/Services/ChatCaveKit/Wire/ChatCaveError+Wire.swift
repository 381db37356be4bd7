import Ferry
import FerryPlatform

extension ChatCaveError {
    /// RFC 9457.
    private struct Problem: Decodable {
        let title: String?
        let detail: String?
    }

    /// Translates Ferry's errors into the service's. Other errors, such as the sign-in handler's, are returned
    /// unchanged.
    ///
    /// - Parameters:
    ///   - isReading: Whether the request changes nothing.
    ///   - isInDoubt: Whether the server may have acted on an earlier try.
    static func translating(_ error: any Error, isReading: Bool, isInDoubt: Bool = false) -> any Error {
        guard let error = error as? FerryError else { return error }
        if error.code == .unacceptableStatus, let response = error.response {
            let status: Int = response.status.code
            let problem: Problem? = try? JSONDecoder().decode(Problem.self, from: response.body)
            let words: String? = (problem?.detail ?? problem?.title).map { String($0.unicodeScalars.prefix(500)) }
            return ChatCaveError(
                code(forStatus: status), words ?? "The server answered \(response.status)",
                mayHaveTakenEffect: !isReading && (isInDoubt || status >= 500),
                retryAfter: response.headers["Retry-After"].flatMap { UInt32($0) }.map { .seconds($0) }, cause: error)
        }
        return ChatCaveError(
            code(for: error), error.description,
            mayHaveTakenEffect: !isReading && (isInDoubt || error.mayHaveReachedServer), cause: error)
    }

    private static func code(forStatus status: Int) -> Code {
        switch status {
        case 400, 413, 422: .invalidInput
        case 401: .notSignedIn
        case 403: .notAllowed
        case 404: .notFound
        case 407: .misconfigured
        case 409: .nameTaken
        case 412: .restored
        case 429: .tooManyTries
        case 408, 500...: .unavailable
        default: .unexpectedReply
        }
    }

    private static func code(for error: FerryError) -> Code {
        switch error.code {
        case .totalTimedOut, .meteredPathForbidden, .cellularPathForbidden: .unavailable
        // A server that goes down during the handshake causes this too.
        case .tlsFailed: .unavailable
        case .decodingFailed, .malformedMessage, .headersTooLarge, .bodyTooLarge: .unexpectedReply
        default: error.isOutage ? .unavailable : .misconfigured
        }
    }
}
