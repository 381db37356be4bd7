internal import CFerryOpenSSL
import FerryCore

/// The server that a handshake is with.
struct TLSPeer {
    let host: String
    let port: Int
    /// Whether a redirect has led to this server from the one that the caller asked for.
    let isThirdParty: Bool
    let isQUIC: Bool
}

/// Secures connections by one configuration, and remembers their sessions so that later ones resume.
@LoopActor
package final class TLSClient {
    private static let maximumServers: Int = 256
    private static let maximumSessionsPerServer: Int = 4

    let configuration: FerryTLSConfiguration
    private var context: Task<TLSContextHandle, any Error>?
    private var sessions: [String: [TLSSession]] = [:]

    package nonisolated init(configuration: FerryTLSConfiguration) { self.configuration = configuration }

    /// Reads the roots, once and off the loop. A failure is not remembered: the file may be fixed.
    package func prepare() async throws { _ = try await loadedContext() }

    /// Runs the handshake over `stream`, offering `protocols` by ALPN. On failure `stream` is closed.
    ///
    /// - Parameter isThirdParty: Whether a redirect has led to this server from the one that the caller asked for.
    package func secure(
        _ stream: any ByteStream, host: String, port: Int, protocols: [String], isThirdParty: Bool = false
    ) async throws -> TLSStream {
        let context: TLSContextHandle
        do {
            context = try await loadedContext()
        } catch {
            stream.close()
            throw error
        }
        let secured = try TLSStream(over: stream, context: context)
        let peer = TLSPeer(host: host, port: port, isThirdParty: isThirdParty, isQUIC: false)
        do {
            try configure(secured.connection, for: peer, protocols: protocols)
            try await secured.handshake { [configuration] in
                try await secured.connection.judgeServer(host: host, port: port, by: configuration)
            } explaining: { error in
                explain(error, on: secured.connection, with: peer)
            }
            try requireCertificate(on: secured.connection, of: peer)
        } catch {
            secured.close()
            throw error
        }
        return secured
    }

    /// Sets the name to verify, the protocols to offer, the session to resume and the certificate to show.
    func configure(_ handle: TLSConnectionHandle, for peer: TLSPeer, protocols: [String]) throws(FerryError) {
        let connection: OpaquePointer = handle.pointer
        SSL_set_connect_state(connection)
        let offer: [UInt8] = alpnList(protocols)
        guard expect(peer.host, on: connection),
            offer.isEmpty || SSL_set_alpn_protos(connection, offer, UInt32(offer.count)) == 0
        else {
            ERR_clear_error()
            throw FerryError(.invalidURL, "\(peer.host.quoted) is not a name that TLS can verify")
        }

        let server: String = sessionKey(for: peer)
        if let session = takeSession(for: server) { SSL_set_session(connection, session.pointer) }
        // A resumed handshake has no chain to show a handler.
        if configuration.trustHandler == nil { handle.onNewSession = { [weak self] in self?.keep($0, for: server) } }
        guard showsCertificate(to: peer) else { return SSL_certs_clear(connection) }
        // A TLS 1.3 server that wants a certificate only for some paths asks after the handshake, which HTTP/2 and QUIC
        // forbid (RFC 9113 9.2.3, RFC 9001 4.4). Such a server first sends the request back to HTTP/1.1.
        if !peer.isQUIC, protocols != ["h2"] { SSL_set_post_handshake_auth(connection, 1) }
    }

    /// The error for a handshake that has failed.
    func explain(_ error: OpenSSLError, on handle: TLSConnectionHandle, with peer: TLSPeer) -> FerryError {
        let verdict: Int = SSL_get_verify_result(handle.pointer)
        if let shortage = error.shortage ?? .shortageOfRoots(behind: verdict) { return shortage }
        sessions[sessionKey(for: peer)] = nil
        return configuration.verifiesServer && verdict != X509_V_OK
            ? .certificate(verdict, of: peer.host) : error.asFerryError
    }

    /// The system's configuration can allow anonymous ciphers, with which OpenSSL verifies nothing and succeeds.
    func requireCertificate(on handle: TLSConnectionHandle, of peer: TLSPeer) throws(FerryError) {
        if configuration.verifiesServer || configuration.judgesServers, SSL_get0_peer_certificate(handle.pointer) == nil
        {
            throw FerryError(.certificateUntrusted, "\(peer.host) sent no certificate")
        }
    }

    private func showsCertificate(to peer: TLSPeer) -> Bool {
        configuration.showsClientCertificate(to: peer.host, isThirdParty: peer.isThirdParty)
    }

    /// A resumed session carries the identity and the transport that it was made with.
    private func sessionKey(for peer: TLSPeer) -> String {
        "\(peer.host):\(peer.port) \(showsCertificate(to: peer)) \(peer.isQUIC)"
    }

    private func expect(_ host: String, on connection: OpaquePointer) -> Bool {
        if let address = FerryIPAddress(host) {
            return X509_VERIFY_PARAM_set1_ip(SSL_get0_param(connection), address.bytes, address.bytes.count) == 1
        }
        // Certificates name hosts without the final dot. To OpenSSL a leading dot means any subdomain.
        let name: String = host.hasSuffix(".") ? String(host.dropLast()) : host
        SSL_set_hostflags(connection, UInt32(X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS))
        guard !name.isEmpty, !name.hasPrefix("."), !name.utf8.contains(0), ferry_set_server_name(connection, name) == 1,
            SSL_set1_host(connection, name) == 1
        else { return false }
        // OpenSSL applies a wildcard only to names of letters, digits and inner hyphens, but real ones have underscores.
        // So the one wildcard that covers the name is also accepted as it is written, unless it spans a top-level domain.
        let parent: [Substring] = Array(name.split(separator: ".", omittingEmptySubsequences: false).dropFirst())
        if parent.count >= 2, !parent.contains("") { SSL_add1_host(connection, "*." + parent.joined(separator: ".")) }
        return true
    }

    private func takeSession(for server: String) -> TLSSession? {
        guard let session = sessions[server]?.last else { return nil }
        if session.isSingleUse { sessions[server]?.removeLast() }
        return session
    }

    private func keep(_ session: TLSSession, for server: String) {
        if sessions[server] == nil, sessions.count >= Self.maximumServers { sessions.remove(at: sessions.startIndex) }
        sessions[server] = sessions[server, default: []].suffix(Self.maximumSessionsPerServer - 1) + [session]
    }

    func loadedContext() async throws -> TLSContextHandle {
        let loading: Task<TLSContextHandle, any Error> =
            context ?? Task { [configuration] in try await BlockingPool.disk.run { try makeContext(configuration) } }
        context = loading
        do {
            return try await loading.value
        } catch {
            context = nil
            throw error
        }
    }
}

private func makeContext(_ configuration: FerryTLSConfiguration) throws -> TLSContextHandle {
    let context = try TLSContextHandle(method: TLS_client_method())
    if configuration.verifiesServer || configuration.judgesServers {
        let store: TrustStore = try TrustStore.load(configuration.roots)
        withExtendedLifetime(store) { SSL_CTX_set1_cert_store(context.pointer, store.pointer) }
        SSL_CTX_set_verify(context.pointer, SSL_VERIFY_PEER, nil)
    }
    try configuration.validateHosts()
    if configuration.judgesServers { context.pauseForJudgement() }
    if let client = configuration.clientCertificate { try TLSIdentity(client).install(in: context) }
    ferry_raise_minimum_version(context.pointer, Int32(configuration.minimumVersion.wireValue))
    if let maximum = configuration.maximumVersion {
        guard maximum.wireValue >= configuration.minimumVersion.wireValue else {
            throw FerryError(.invalidConfiguration, "The maximum TLS version is lower than the minimum")
        }
        ferry_set_maximum_version(context.pointer, Int32(maximum.wireValue))
    }
    ferry_keep_sessions_outside(context.pointer)
    SSL_CTX_sess_set_new_cb(context.pointer) { connection, pointer in
        guard let pointer else { return 0 }
        let session = TLSSession(owning: pointer)
        let owner: TLSConnectionHandle? = .owner(of: connection)
        LoopActor.assume { owner?.onNewSession?(session) }
        return 1
    }
    return context
}

/// Protocol names as ALPN sends them, each after its length.
func alpnList(_ protocols: [String]) -> [UInt8] { protocols.flatMap { [UInt8(clamping: $0.utf8.count)] + $0.utf8 } }
