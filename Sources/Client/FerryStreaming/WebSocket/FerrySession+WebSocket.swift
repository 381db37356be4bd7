import FerryClient
import FerryCore
import FerryPlatform

extension FerrySession {
    /// Opens a WebSocket to a ws: or wss: URL. See ``webSocket(for:options:)``.
    public func webSocket(
        to url: URL, options: FerryWebSocket.Options = FerryWebSocket.Options()
    ) async throws -> FerryWebSocket {
        try await webSocket(for: FerryRequest(url: url), options: options)
    }

    /// Opens a WebSocket, and returns when the server has accepted it.
    ///
    /// The handshake is an ordinary request to the equivalent http: or https: URL, so middleware, cookies, credentials,
    /// proxies and TLS settings apply. The socket is listed in ``tasks`` until it ends. The session's total timeout
    /// does not apply, but one set on the request does. The idle timeout applies to the handshake, sends and pings, but
    /// not to waiting for a message.
    ///
    /// - Throws: `unacceptableStatus`, with the response, unless the status is 101; `webSocketHandshakeFailed` if the
    ///   101 response is not a valid answer to the handshake.
    public func webSocket(
        for request: FerryRequest, options: FerryWebSocket.Options = FerryWebSocket.Options()
    ) async throws -> FerryWebSocket {
        let ending: LoadEnding = try await beginOpenEndedLoad(request)
        do {
            try configuration.require(
                options.keepAliveInterval.map { $0 > .zero } ?? true, "keepAliveInterval must be above zero")
            let handshake = try WebSocketHandshake(request, options: options)
            var response: FerryResponse<FerryBody> = try await fetch(handshake.request, for: ending.load)
            let channel: (any WebSocketChannel)? = response.upgradedChannel.take()
            try await response.validated(accepting: [101])
            let offered: String = "Sec-WebSocket-Protocol"
            if handshake.request.headers.contains(offered), !response.request.headers.contains(offered) {
                // Subprotocols are not forwarded on this redirect, because some services put a token among them.
                let place: String = response.url.withoutSecrets?.absoluteString ?? ""
                throw FerryError(
                    .unsafeRedirect,
                    "The server redirected to \(place), where the subprotocols were not offered. Use that URL")
            }
            if let fault = handshake.fault(in: response.headers, isVerified: channel?.hasVerifiedHandshake == true) {
                throw response.replacingBody(with: Data()).error(.webSocketHandshakeFailed, fault)
            }
            guard let channel else {
                throw FerryError(.unsupportedSetting, "The session's transport does not support WebSockets")
            }
            let connection = WebSocketConnection(
                channel: channel, platform: platform, ending: ending, options: options,
                // A transport that performs its own handshake also handles compression.
                compression: channel.hasVerifiedHandshake ? nil : handshake.compression(in: response.headers),
                idleTimeout: request.timeouts.idle ?? configuration.timeouts.idle)
            try await connection.start()
            return FerryWebSocket(connection: connection, response: response.replacingBody(with: ()))
        } catch {
            let error: any Error = error.addingContext(request, mayHaveReachedServer: ending.load.hasReachedServer)
            ending.end(error: error)
            throw error
        }
    }
}
