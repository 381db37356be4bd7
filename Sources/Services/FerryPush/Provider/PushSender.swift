import Ferry
import FoundationEssentials
import Synchronization

/// Sends one request to APNs, and retries while that is safe and could help.
final class PushSender: Sendable {
    /// Room for the list of 10,000 channels.
    private static let maximumListBytes: Int = 4 << 20

    private let key: FerryPushKey?
    private let retryPolicy: FerryRetryPolicy
    private let now: @Sendable () -> Date
    /// Replacing the session forces a new connection. The old connection closes once its requests are answered.
    private let current: Mutex<(session: FerrySession, lastReplaced: Uptime?)>

    init(credential: FerryPushProvider.Credential, configuration: FerryPushProvider.Configuration) {
        key = credential.key
        retryPolicy = configuration.retryPolicy
        now = configuration.now
        var settings: FerrySession.Configuration = configuration.session.forPushes
        if let certificate = credential.certificate { settings.tls.clientCertificate = certificate }
        if settings.transport == nil {
            settings.httpVersions = [.http2]
            settings.idleConnectionLifetime = FerryTimeouts.never
            settings.maximumConnectionsPerHost = configuration.maximumConnections
            // Apple asks providers to keep their connections open, and treats frequent reconnection as an attack.
            settings.maximumConnectionAge = .seconds(6 * 60 * 60)
            settings.connection.http2.waitsForSettings = true
            settings.connection.http2.pingInterval = configuration.pingInterval
        }
        current = Mutex((FerrySession(configuration: settings), nil))
    }

    func deliver(_ method: FerryMethod, to address: String, _ headers: FerryHeaders, body: Data?) async
        -> FerryPushResult
    {
        guard let url = URL(string: address) else {
            return FerryPushResult(
                error: FerryError(.invalidURL, "The endpoint is not a valid URL"), mayHaveArrived: false)
        }
        let plain = FerryRequest(url: url, method: method, headers: headers, body: body.map { .data($0) })
        var backoff: Backoff?
        var (hasRenewed, hasReconnected): (Bool, Bool) = (false, false)
        while true {
            let (session, sent): (FerrySession, Date) = (current.withLock { $0.session }, now())
            var request: FerryRequest = plain
            let authorization: String?
            do {
                try Task.checkCancellation()
                authorization = try key?.authorization(at: sent)
            } catch {
                return FerryPushResult(error: error, mayHaveArrived: false)
            }
            if let authorization { request.headers.add("authorization", authorization) }
            let result: FerryPushResult = await attempt(request, in: session, at: sent)
            switch result.isAccepted ? nil : Remedy(for: result) {
            case nil:
                return result
            case .freshToken:
                guard !hasRenewed, let authorization, key?.replace(expired: authorization, at: now()) == true else {
                    return result
                }
                hasRenewed = true
            case .newConnection:
                guard !hasReconnected, replace(session) else { return result }
                hasReconnected = true
            case .backOff(let error):
                if backoff == nil {
                    backoff = Backoff(policy: retryPolicy, request: plain, clock: session.configuration.clock)
                }
                guard await backoff?.wait(after: .failure(error), at: sent) == true else { return result }
            }
        }
    }

    private func attempt(_ request: FerryRequest, in session: FerrySession, at sent: Date) async -> FerryPushResult {
        let limit: Int = request.method == .get ? Self.maximumListBytes : FerrySession.maximumPushReplyBytes
        do {
            let reply: PushReply = try await session.reply(to: request, upTo: limit)
            return FerryPushResult(status: reply.status, headers: reply.headers, body: reply.body, sent: sent)
        } catch {
            return FerryPushResult(error: error, mayHaveArrived: (error as? FerryError)?.mayHaveReachedServer ?? true)
        }
    }

    /// Returns whether the current session now differs from `session`. Replacement is rate-limited, because APNs treats
    /// a burst of connections as an attack.
    private func replace(_ session: FerrySession) -> Bool {
        current.withLock { current in
            guard current.session === session else { return true }
            if let last = current.lastReplaced, Uptime.now - last < .seconds(60) { return false }
            current = (FerrySession(configuration: session.configuration), .now)
            return true
        }
    }
}
