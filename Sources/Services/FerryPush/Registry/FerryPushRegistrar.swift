import Ferry
import FoundationEssentials

/// The body in which an app sends its token to its server: `{"token": "HEX"}`.
public struct FerryPushRegistration: Codable, Hashable, Sendable {
    /// The device's token.
    public var token: FerryDeviceToken

    /// Makes a registration.
    public init(token: FerryDeviceToken) { self.token = token }
}

/// Sends an app's device token to the app's own server.
///
/// ```swift
/// let registrar = FerryPushRegistrar(url: server.appending(path: "devices"), session: session)
/// try await registrar.register(FerryDeviceToken(bytes: deviceToken))
/// ```
///
/// Call it at every launch, even if the token is the same. The new registration date keeps a reinstalled app from being
/// pruned.
public struct FerryPushRegistrar: Sendable {
    /// The request, without its body: a PUT that is retried after transient failures. Add credentials here.
    public var request: FerryRequest

    private let session: FerrySession

    /// Makes a registrar for the server's endpoint at `url`.
    public init(url: URL, session: FerrySession = .shared) {
        request = FerryRequest(url: url, method: .put)
        self.session = session
        request.retryPolicy = .transient()
        // A redirect to a sign-in page would end in a 200 that registered nothing.
        request.redirectPolicy = .never
    }

    /// Sends a ``FerryPushRegistration``.
    ///
    /// - Throws: `unacceptableStatus` for anything but 2xx, or the network's error.
    public func register(_ token: FerryDeviceToken) async throws { try await send(token, by: request.method) }

    /// Sends the same with DELETE, as at sign-out.
    public func unregister(_ token: FerryDeviceToken) async throws { try await send(token, by: .delete) }

    private func send(_ token: FerryDeviceToken, by method: FerryMethod) async throws {
        var request: FerryRequest = request
        (request.method, request.body) = (method, try .json(FerryPushRegistration(token: token)))
        try await session.data(for: request).validated()
    }
}
