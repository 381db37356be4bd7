import FerryPlatform

/// Supplies credentials to a custom transport from the same sources that HTTP uses: the request, the session, the
/// store, `.netrc` and the challenge handler.
///
/// ```swift
/// func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
///     var signIn = FerrySignIn(for: request)
///     while let credential = try await signIn.nextCredential() {
///         guard try await connection.logIn(credential) else { continue }
///         try await signIn.confirm()
///         return try await connection.fetch(request)
///     }
///     return FerryResponse(status: 401, body: .data(Data()), request: request)
/// }
/// ```
public struct FerrySignIn: Sendable {
    private let space: FerryProtectionSpace
    private var search: CredentialSearch
    private var current: FerryCredential?

    /// Starts a login to the origin of `request`. Pass the request that the transport received.
    public init(for request: FerryRequest, realm: String? = nil, method: FerryProtectionSpace.Method = .password) {
        let url: URL = request.url
        let origin: Origin =
            request.target?.origin
            ?? Origin(scheme: url.scheme?.lowercased() ?? "", host: url.host()?.lowercased() ?? "", port: url.port)
        let authenticator: Authenticator =
            (request.connectionContext ?? .current)?.settings.scope?.authenticator ?? Authenticator()
        space = FerryProtectionSpace(origin: origin, realm: realm, method: method, isProxy: false)
        search = CredentialSearch(
            authenticator, request: request, own: request.ownCredential, since: authenticator.moment)
    }

    /// The next credential to try, or nil if there is none. Calling it again marks the previous one as rejected.
    ///
    /// - Parameter mayAsk: Pass false to skip the challenge handler, for example to try an anonymous login first.
    /// - Throws: `authenticationCancelled`, or the error of the handler or the store.
    public mutating func nextCredential(mayAsk: Bool = true) async throws -> FerryCredential? {
        if let refused = current.take() { search.noteRefused(refused, in: space) }
        current = try await search.next(among: [space], response: nil, mayAsk: mayAsk)?.credential
        return current
    }

    /// Reports that the last credential was accepted, so that a permanent one is stored.
    public func confirm() async throws {
        if let current { try await search.noteAccepted(current, in: space) }
    }
}
