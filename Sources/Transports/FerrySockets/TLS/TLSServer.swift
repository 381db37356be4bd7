internal import CFerryOpenSSL
import FerryCore

/// Secures accepted connections with one identity.
package final class TLSServer: Sendable {
    private let context: TLSContextHandle
    /// Unchecked: never changed. OpenSSL is handed pointers into it.
    nonisolated(unsafe) private let protocols: UnsafeMutableBufferPointer<UInt8>

    /// `protocols` are for ALPN, the preferred first. A client that offers only others is refused (RFC 7301 3.2).
    package init(identity: TLSIdentity, protocols: [String]) throws(FerryError) {
        let context = try TLSContextHandle(method: TLS_server_method())
        try identity.install(in: context)
        let list: [UInt8] = alpnList(protocols)
        self.context = context
        self.protocols = .allocate(capacity: list.count)
        _ = self.protocols.initialize(from: list)
        guard !list.isEmpty else { return }
        SSL_CTX_set_alpn_select_cb(
            context.pointer,
            { _, choice, length, offer, offerLength, owner in
                guard let owner, offerLength > 0 else { return SSL_TLSEXT_ERR_NOACK }
                let ours: UnsafeMutableBufferPointer<UInt8> =
                    Unmanaged<TLSServer>.fromOpaque(owner).takeUnretainedValue().protocols
                var match: UnsafeMutablePointer<UInt8>?
                let outcome: Int32 = SSL_select_next_proto(
                    &match, length, ours.baseAddress, UInt32(ours.count), offer, offerLength)
                choice?.pointee = UnsafePointer(match)
                return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit {
        SSL_CTX_set_alpn_select_cb(context.pointer, nil, nil)
        protocols.deallocate()
    }

    /// Runs the handshake over `stream`. It has no time limit: cancel the task. On failure `stream` is closed.
    @LoopActor package func secure(_ stream: any ByteStream) async throws -> TLSStream {
        defer { withExtendedLifetime(self) {} }
        let secured = try TLSStream(over: stream, context: context)
        SSL_set_accept_state(secured.connection.pointer)
        try await secured.handshake { $0.asFerryError }
        return secured
    }
}
