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
}
