import FerryCore

extension MultiplexStateMachine {
    /// Which directions of a stream have ended (RFC 9113 5.1).
    enum StreamState {
        case open, halfClosedLocal, halfClosedRemote, closed

        var isResponseComplete: Bool { self == .halfClosedRemote || self == .closed }

        mutating func requestEnded() { self = isResponseComplete ? .closed : .halfClosedLocal }

        /// Returns whether to end the exchange and reset the stream now, as the rest of the request will never be sent.
        ///
        /// After an early success the upload goes on, and the exchange ends when the stream closes.
        mutating func responseEnded(isUploading: @autoclosure () -> Bool) -> Bool {
            self = self == .halfClosedLocal || self == .closed ? .closed : .halfClosedRemote
            return self == .halfClosedRemote && !isUploading()
        }
    }

    /// What is known of a request whose stream ends before its response has.
    struct Attempt {
        var streamID: Int32
        var started: Uptime
        /// Whether the server may have closed the connection before the stream began.
        var couldBeStale: Bool
        var isWritten: Bool
        var hasResponse: Bool
        /// Whether an earlier attempt may have reached the server.
        var hasBeenResent: Bool
        /// Whether sending it again does no harm, even if the server has acted on it.
        var canBeResent: Bool
        /// Whether it can be sent again once the server has said that it did not act on it.
        var canBeResentIfIgnored: Bool
        var allowsHTTP1: Bool
        /// Whether the request has a field over `HTTPLimits.http2FieldBytes`.
        var hasOversizedField: Bool
    }

    /// What happens to an exchange when its stream ends. `wasIgnored` means that the server guarantees it was not
    /// processed.
    enum Outcome {
        case succeed
        case fail(FerryError)
        /// Fail as a lost connection or a truncated body, according to how much has come.
        case interrupt(reason: String, notice: GoAwayNotice?)
        case resend(wasIgnored: Bool)
        /// Fail a request that the server did not act on.
        case refuse(FerryError)
        /// Send it again over HTTP/1.1 where that is allowed, and otherwise fail with the error.
        case fallBack(FerryError, wasIgnored: Bool)
    }

    func streamDidClose(_ stream: StreamState, errorCode: UInt32, attempt: @autoclosure () -> Attempt) -> Outcome {
        if stream.isResponseComplete { return .succeed }
        let attempt: Attempt = attempt()
        let isRefused: Bool = errorCode == HTTP2Session.ErrorCode.refusedStream
        // A GOAWAY's guarantee covers only the streams that it refuses. The server may have processed the others.
        let cause: UInt32? = isRefused ? goAway?.errorCode : errorCode
        if isFieldRejected(in: attempt, errorCode: cause) { return .fail(.oversizedRequestField) }
        let needsHTTP1: Bool = cause == HTTP2Session.ErrorCode.http1Required
        guard !attempt.hasResponse, needsHTTP1 || isRefused else {
            let reason: String = "the server reset the stream (\(HTTP2Session.ErrorCode.name(errorCode)))"
            return .interrupt(reason: reason, notice: nil)
        }
        // The server guarantees that it did not process the request (RFC 9113 8.7).
        if needsHTTP1 {
            return .fallBack(
                FerryError(.requestRefused, "The server requires HTTP/1.1 for this request"), wasIgnored: true)
        }
        if attempt.canBeResentIfIgnored { return .resend(wasIgnored: true) }
        let reason: String =
            "The server refused the request without processing it, and its one-shot body cannot be sent again"
        return .refuse(FerryError(.requestRefused, reason))
    }

    /// Settles a stream that was still open when the connection ended.
    func connectionDidClose(under stream: StreamState, attempt: Attempt, error: FerryError?) -> Outcome {
        if stream.isResponseComplete { return .succeed }
        if case .oversizedField(let streamID, _) = fault {
            return outcome(of: attempt, afterOversizedFieldOn: streamID)
        }
        if let error = faultError ?? error, error.code != .connectionLost { return .fail(error) }
        if isFieldRejected(in: attempt, errorCode: goAway?.errorCode) { return .fail(.oversizedRequestField) }
        // Resend only once, and not if the server has sent anything since, which shows that the connection was not
        // stale.
        let isStale: Bool = attempt.couldBeStale && lastRead < attempt.started && !attempt.hasBeenResent
        if isStale || (!attempt.isWritten && hasSettings), attempt.canBeResent { return .resend(wasIgnored: false) }
        let reason: String =
            if let goAway {
                "the server ended the connection (\(HTTP2Session.ErrorCode.name(goAway.errorCode)))"
            } else if let error, error.cause == nil {
                error.message.prefix(1).lowercased() + error.message.dropFirst()
            } else {
                error == nil ? "the server closed the connection" : "the connection was reset"
            }
        return .interrupt(reason: reason, notice: goAwayNotice)
    }

    /// Whether to move a request off a connection that seems dead.
    ///
    /// The others stay until their idle timeout, since a server that has only stalled would still answer them.
    func shouldEvacuate(_ attempt: Attempt) -> Bool { attempt.canBeResent && !attempt.hasBeenResent }

    /// Counts another attempt of a request. Returns the error to fail it with if it may have none.
    ///
    /// - Parameter streamID: Nil if the request never had a stream on this connection.
    func countRetry(ofStream streamID: Int32?, retries: inout Int) -> FerryError? {
        if !isMakingProgress(despiteReturning: streamID) { retries += 1 }
        return rejection ?? (retries > Self.retryLimit ? explained(.refused) : nil)
    }

    /// Whether the server completes some requests on each connection. If so, the queue will drain, however long it is.
    private func isMakingProgress(despiteReturning streamID: Int32?) -> Bool {
        guard let streamID else { return false }
        if case .oversizedField(_, isAwaited: true) = fault { return true }
        guard let last = goAway?.lastStreamID else { return false }
        return last > 0 && streamID > last
    }

    private func isFieldRejected(in attempt: Attempt, errorCode: UInt32?) -> Bool {
        attempt.hasOversizedField && attempt.isWritten && !attempt.hasResponse
            && errorCode == HTTP2Session.ErrorCode.compressionError
    }

    /// nghttp2 loses its HPACK state at such a field, so no other response on the connection can be read either.
    private func outcome(of attempt: Attempt, afterOversizedFieldOn streamID: Int32) -> Outcome {
        let isCause: Bool = attempt.streamID == streamID
        guard attempt.canBeResent else {
            let reason: String = "another response on the connection had a header field too large for HTTP/2"
            return isCause ? .fail(.oversizedResponseField) : .interrupt(reason: reason, notice: nil)
        }
        // Another request that is affected twice also falls back. Otherwise each such response would make it resend
        // again.
        guard isCause || (attempt.hasBeenResent && attempt.allowsHTTP1) else { return .resend(wasIgnored: false) }
        return .fallBack(.oversizedResponseField, wasIgnored: false)
    }
}

extension FerryError {
    static var oversizedResponseField: FerryError {
        FerryError(
            .headersTooLarge,
            "A header field of the response exceeds \(HTTPLimits.http2FieldBytes) bytes, the most that nghttp2 decodes "
                + "over HTTP/2; HTTP/1.1 has no limit on one field")
    }

    static var oversizedRequestField: FerryError {
        FerryError(
            .headersTooLarge,
            "The request's URL or one of its header fields exceeds \(HTTPLimits.http2FieldBytes) bytes, and the server "
                + "could not decode it over HTTP/2; allow HTTP/1.1 in httpVersions")
    }
}
