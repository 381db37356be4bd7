import FerryCore
import FerryPlatform
import Synchronization

/// A bearer token that is sent with every request to one origin, and refreshed before it expires or after a 401.
///
/// ```swift
/// configuration.bearerTokens = [FerryBearerToken(for: api, token: saved) { try await account.renewToken() }]
/// ```
///
/// `refresh` runs once, however many requests and sessions get a 401. They and any new requests wait for it, then
/// continue with the new token or throw its error. If the new token is rejected too, the caller gets that 401. A
/// refresh is never cancelled, because the server may already have consumed the refresh token.
public final class FerryBearerToken: Sendable {
    /// A token and its lifetime, as an OAuth server gives them in `access_token` and `expires_in`.
    public struct Grant: Sendable, CustomReflectable {
        fileprivate let token: String
        fileprivate let expiry: Expiry?

        /// Makes a grant whose lifetime starts now. Pass nil if the lifetime is unknown.
        public init(token: String, expiresIn lifetime: Duration?) {
            self.init(token: token, expires: lifetime.map { Date(timeIntervalSinceNow: $0 / .seconds(1)) })
        }

        /// Makes a grant that ends at a known time.
        public init(token: String, expires: Date?) {
            self.token = token
            expiry = expires.map(Expiry.init)
        }

        /// Shows nothing, so that `dump` reveals no secret.
        public var customMirror: Mirror { Mirror(self, children: []) }
    }

    /// Uses the wall clock, which keeps running while the machine sleeps.
    fileprivate struct Expiry {
        let end: Date
        /// One minute before expiry, so that no request arrives too late, or halfway through a shorter lifetime.
        let renewal: Date

        init(at end: Date) {
            self.end = end
            renewal = end - min(60, max(0, end.timeIntervalSinceNow / 2))
        }
    }

    private struct State {
        var token: String?
        var expiry: Expiry?
        var account: String?
        /// The token that all later ones were renewed from.
        var firstToken: String?
        var isRefreshing: Bool = false
        /// Counts the refreshes that have ended.
        var generation: Int = 0
        var failure: (any Error)?

        /// Base64-encoded, since an account name may not be a valid header value.
        var accountIdentity: String? { account.map { "Account \(Data($0.utf8).base64EncodedString())" } }
        var cookieIdentity: String? { accountIdentity ?? firstToken.map { "Bearer \($0)" } }
    }

    let server: URL
    private let refresh: (@Sendable () async throws -> Grant)?
    private let state: Mutex<State>
    /// A refresh is never cancelled: the server may already have spent the refresh token.
    private let refreshes = SingleFlight<Bool, Void>(cancelsUnwanted: false)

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
        self.server = server
        self.refresh = refresh.map { refresh in { @Sendable in Grant(token: try await refresh(), expires: nil) } }
        state = Mutex(State(token: token, account: account, firstToken: token))
    }

    /// Makes a token that is refreshed shortly before it expires, which avoids a 401.
    ///
    /// ```swift
    /// FerryBearerToken(for: api) {
    ///     let reply = try await account.signIn()
    ///     return FerryBearerToken.Grant(token: reply.accessToken, expiresIn: .seconds(reply.expiresIn))
    /// }
    /// ```
    ///
    /// No timer is used. The first request in the token's last minute, or in the second half of a lifetime under two
    /// minutes, starts the refresh and waits for it. If that fails, requests use the current token until it expires,
    /// and each one tries the refresh again. After that they throw the closure's error.
    ///
    /// Pass a saved token as `grant`. Expiry uses the wall clock, and a new grant that has already expired is treated
    /// as having no known expiry.
    @_disfavoredOverload
    public init(
        for server: URL, grant: Grant? = nil, account: String? = nil,
        refresh: @escaping @Sendable () async throws -> Grant
    ) {
        self.server = server
        self.refresh = refresh
        state = Mutex(State(token: grant?.token, expiry: grant?.expiry, account: account, firstToken: grant?.token))
    }

    /// When the current token expires, if known. Setting ``token`` clears this, so set the token first.
    public var expires: Date? {
        get { state.withLock { $0.expiry?.end } }
        set { state.withLock { $0.expiry = newValue.map(Expiry.init) } }
    }

    /// The current token. Set it after logging in or out. That discards the result of any refresh in progress.
    public var token: String? {
        get { state.withLock { $0.token } }
        set { state.withLock { $0 = State(token: newValue, firstToken: newValue, generation: $0.generation + 1) } }
    }

    /// An identifier for the token's user. It is never sent.
    ///
    /// With an account, cached responses survive a refresh. Without one, they belong to the token that loaded them.
    /// Cookies survive a refresh either way, and with an account they also survive a restart.
    ///
    /// Setting ``token`` clears this, so that one user is not mistaken for another. Set the token first.
    public var account: String? {
        get { state.withLock { $0.account } }
        set { state.withLock { $0.account = newValue } }
    }

    func send(_ request: FerryRequest, to next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
        var current: State = state.withLock { $0 }
        guard !refreshes.isCallerInside else {
            // A request made by the refresh closure has no token, but may need the token's cookies.
            var request: FerryRequest = request
            request.identify(toCache: nil, toCookies: current.cookieIdentity)
            return try await next.send(request)
        }
        var isFresh: Bool = false
        let isDue: Bool = refresh != nil && current.expiry.map { $0.renewal <= Date() } == true
        if current.isRefreshing || current.token == nil || isDue {
            current = try await renewed(after: current.generation, load: request.load)
            // After a failed refresh, keep using a token that has not expired yet.
            if let failure = current.failure, current.expiry?.end ?? .distantPast <= Date() { throw failure }
            isFresh = current.failure == nil
        }
        var hasCaughtUp: Bool = false
        while true {
            var attempt: FerryRequest = request
            if let token = current.token { attempt.headers.add("Authorization", "Bearer \(token)") }
            attempt.identify(toCache: current.accountIdentity, toCookies: current.cookieIdentity)
            let response: FerryResponse<FerryBody> = try await next.send(attempt)
            guard response.status.code == 401, !isFresh, refresh != nil else { return response }
            // If another request did the refresh, that may have been long ago, so allow one more refresh.
            isFresh = hasCaughtUp || state.withLock { $0.generation == current.generation }
            hasCaughtUp = true
            response.body.abandon()
            current = try await renewed(after: current.generation, load: request.load)
            if let failure = current.failure { throw failure }
        }
    }

    /// The state after a refresh later than `generation`. Starts a refresh if there has been none.
    private func renewed(after generation: Int, load: LoadControl?) async throws -> State {
        while let refresh, state.withLock({ $0.generation == generation || $0.isRefreshing }) {
            try await refreshes.result(for: true, load: load) { await self.run(refresh, replacing: generation) }
        }
        return state.withLock { $0 }
    }

    private func run(_ refresh: @Sendable () async throws -> Grant, replacing generation: Int) async {
        let isDue: Bool = state.withLock { state in
            state.isRefreshing = state.generation == generation
            return state.isRefreshing
        }
        guard isDue else { return }
        var outcome: State = state.withLock { State(token: $0.token, expiry: $0.expiry, generation: generation + 1) }
        do {
            let grant: Grant = try await refresh()
            outcome.token = grant.token
            // A new token that has already expired means that the clock is wrong. Ignore the expiry, or every request
            // would refresh.
            outcome.expiry = grant.expiry.flatMap { $0.end > Date() ? $0 : nil }
        } catch {
            outcome.failure = error
        }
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
