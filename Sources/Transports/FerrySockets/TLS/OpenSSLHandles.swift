internal import CFerryOpenSSL
import FerryCore

/// An `SSL_CTX`. Unchecked: it is set up before it is shared, and OpenSSL locks it from then on.
final class TLSContextHandle: @unchecked Sendable {
    let pointer: OpaquePointer

    init(method: OpaquePointer?) throws(FerryError) {
        guard let pointer = SSL_CTX_new(method) else {
            throw FerryError(.tlsFailed, "Cannot set up TLS: \(OpenSSLError.take().reason)")
        }
        self.pointer = pointer
        ferry_configure_context(pointer)
    }

    deinit { SSL_CTX_free(pointer) }
}

/// An `SSL`, over a stream or in QUIC. Unchecked: only the loop uses it.
package final class TLSConnectionHandle: @unchecked Sendable {
    private static let ownerIndex: Int32 = CRYPTO_get_ex_new_index(CRYPTO_EX_INDEX_SSL, 0, nil, nil, nil, nil)

    let pointer: OpaquePointer
    /// Where a client keeps the tickets that the server sends.
    @LoopActor var onNewSession: (@LoopActor (TLSSession) -> Void)?
    /// The server's certificate, once pins and the trust handler have passed it.
    @LoopActor var approvedCertificate: CertificateHandle?

    init(context: TLSContextHandle) throws(FerryError) {
        guard let pointer = SSL_new(context.pointer) else { throw .cannotStartTLS() }
        self.pointer = pointer
        SSL_set_ex_data(pointer, Self.ownerIndex, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit { SSL_free(pointer) }

    static func owner(of pointer: OpaquePointer?) -> TLSConnectionHandle? {
        SSL_get_ex_data(pointer, ownerIndex).map { Unmanaged<TLSConnectionHandle>.fromOpaque($0).takeUnretainedValue() }
    }

    /// The protocol that ALPN chose.
    package var applicationProtocol: String? {
        var name: UnsafePointer<UInt8>?
        var length: UInt32 = 0
        SSL_get0_alpn_selected(pointer, &name, &length)
        return name.map { String(decoding: UnsafeBufferPointer(start: $0, count: Int(length)), as: UTF8.self) }
    }

    package var version: String { String(cString: SSL_get_version(pointer)) }
    package var isResumed: Bool { SSL_session_reused(pointer) == 1 }
    /// Whether the handshake waits for the server's certificate to be approved.
    var isPausedForJudgement: Bool { SSL_want(pointer) == SSL_RETRY_VERIFY }
}

/// An `SSL_SESSION`, which lets a later connection skip most of the handshake. Unchecked: only the loop uses it.
final class TLSSession: @unchecked Sendable {
    let pointer: OpaquePointer

    init(owning pointer: OpaquePointer) { self.pointer = pointer }

    deinit { SSL_SESSION_free(pointer) }

    /// A TLS 1.3 ticket used twice lets an observer link the connections (RFC 8446 C.4).
    var isSingleUse: Bool { SSL_SESSION_get_protocol_version(pointer) >= TLS1_3_VERSION }
}
