import FerryCore

extension FerryError {
    static func malformed(_ message: String) -> FerryError { FerryError(.malformedMessage, message) }

    static var notHTTP: FerryError { .malformed("The reply is not HTTP/1; check the port and the scheme") }

    static func headersTooLarge(limit: Int) -> FerryError {
        FerryError(
            .headersTooLarge, "The header fields exceed the limit of \(limit) bytes or \(HTTPLimits.fields) fields")
    }

    static var tooManyInterimResponses: FerryError {
        .malformed("The server sent more than \(HTTPLimits.interimResponses) interim responses")
    }

    static func truncated(after count: Int64, of length: Int64?, because reason: String, cause: (any Error)?)
        -> FerryError
    {
        let amount: String = length.map { "\(count) of \($0)" } ?? "\(count)"
        return FerryError(.truncatedBody, "The body was cut short after \(amount) bytes: \(reason)", cause: cause)
    }

    static func unconfirmedEnd(after count: Int64) -> FerryError {
        var error = FerryError(
            .truncatedBody,
            "The body has no stated length, and TLS ended without close_notify, so the \(count) bytes that came may not "
                + "be all. To use them anyway, read the body as a stream, which gives them before this error")
        error.attachments[UnconfirmedEnd.self] = UnconfirmedEnd()
        return error
    }

    /// The error for a response that is malformed (RFC 9113 8.1.1, RFC 9114 4.1.2).
    static func malformed(_ reason: String, in version: FerryHTTPVersion) -> FerryError {
        let (older, flag): (FerryHTTPVersion, String) = version == .http3 ? (.http2, "--http2") : (.http11, "--http1.1")
        return .malformed(
            "The server broke the rules of \(version) (\(reason)). \(older) may work: set httpVersions to it, or use \(flag)"
        )
    }
}
