import FerryCore
import FerryPlatform
import Synchronization

/// A token that goes with every request to one origin, and is renewed when the server refuses it.
///
/// ```swift
/// configuration.bearerTokens = [FerryBearerToken(for: api, token: saved) { try await account.renewToken() }]
/// ```
///
/// However many requests get a 401, in however many sessions, `refresh` runs once. They wait for it, as do new
/// requests, and go on with the new token or throw its error. A request whose fresh token is refused gets that 401.
public final class FerryBearerToken: Sendable {
    private struct State {
        var token: String?
        var account: String?
        /// The token that all later ones were renewed from.
        var firstToken: String?
        var isRefreshing: Bool = false
        /// Counts the refreshes that have ended.
        var generation: Int = 0
        var failure: (any Error)?

        /// Encoded, as a name need not be fit for a field.
        var accountIdentity: String? { account.map { "Account \(Data($0.utf8).base64EncodedString())" } }
        var cookieIdentity: String? { accountIdentity ?? firstToken.map { "Bearer \($0)" } }
    }

    let server: URL
    private let refresh: (@Sendable () async throws -> String)?
    private let state: Mutex<State>
    /// A refresh is never cancelled: the server may already have spent the refresh token.
    private let refreshes: SingleFlight<Bool, Void> = SingleFlight(cancelsUnwanted: false)

    /// Makes a token for the scheme, host and port of `server`.
    ///
    /// - Parameters:
    ///   - server: Any URL of the origin.
    ///   - token: The token to start with. Without one, the first request calls `refresh`.
    ///   - account: Whose token it is. See ``account``.
    ///   - refresh: Returns a new token. The requests that it makes itself go without one.
    public init(
        for server: URL, token: String? = nil, account: String? = nil,
        refresh: (@Sendable () async throws -> String)? = nil
    ) {
        (self.server, self.refresh) = (server, refresh)
        state = Mutex(State(token: token, account: account, firstToken: token))
    }

    /// The present token. Set it after signing in or out; a refresh that is running then no longer replaces it.
    public var token: String? {
        get { state.withLock { $0.token } }
        set { state.withLock { $0 = State(token: newValue, firstToken: newValue, generation: $0.generation + 1) } }
    }

    /// A name for the user whose token this is, such as their identifier. It is never sent.
    ///
    /// With one, cached responses belong to the account and outlive a refresh; without, to the token that loaded them.
    /// Cookies outlive a refresh either way, and with an account also a restart.
    /// Setting ``token`` clears it, so that the next user is not taken for the last: set the token first.
    public var account: String? {
        get { state.withLock { $0.account } }
        set { state.withLock { $0.account = newValue } }
    }

    func send(_ request: FerryRequest, to next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var current: State = state.withLock { $0 }
        guard !refreshes.isCallerInside else {
            // The refresh goes without the token, but may need a cookie that was set for it.
            var request: FerryRequest = request
            request.identify(toCache: nil, toCookies: current.cookieIdentity)
            return try await next.send(request)
        }
        var isFresh: Bool = false
        if current.isRefreshing || current.token == nil {
            (current, isFresh) = (try await renewed(after: current.generation, load: request.load), true)
        }
        var hasCaughtUp: Bool = false
        while true {
            var attempt: FerryRequest = request
            if let token = current.token { attempt.headers.add("Authorization", "Bearer \(token)") }
            attempt.identify(toCache: current.accountIdentity, toCookies: current.cookieIdentity)
            let response: FerryResponse<FerryBody> = try await next.send(attempt)
            guard response.status.code == 401, !isFresh, refresh != nil else { return response }
            // Another request's refresh may have ended long ago, so that its token has expired too.
            isFresh = hasCaughtUp || state.withLock { $0.generation == current.generation }
            hasCaughtUp = true
            response.body.abandon()
            current = try await renewed(after: current.generation, load: request.load)
        }
    }

    /// The state after a refresh that ended later than `generation`, which is started if there is none.
    private func renewed(after generation: Int, load: LoadControl?) async throws -> State {
        while let refresh, state.withLock({ $0.generation == generation || $0.isRefreshing }) {
            try await refreshes.result(for: true, load: load) { await self.run(refresh, replacing: generation) }
        }
        let current: State = state.withLock { $0 }
        if let failure = current.failure { throw failure }
        return current
    }

    private func run(_ refresh: @Sendable () async throws -> String, replacing generation: Int) async {
        let isDue: Bool = state.withLock { state in
            state.isRefreshing = state.generation == generation
            return state.isRefreshing
        }
        guard isDue else { return }
        var outcome: State = State(token: token, generation: generation + 1)
        do { outcome.token = try await refresh() } catch { outcome.failure = error }
        state.withLock { state in
            outcome.account = state.account
            outcome.firstToken = state.firstToken ?? outcome.token
            if state.generation == generation { state = outcome }
        }
    }
}

extension FerryBearerToken: CustomReflectable {
    /// Shows nothing, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
