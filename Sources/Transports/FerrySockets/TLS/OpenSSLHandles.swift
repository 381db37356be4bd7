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

/// An `SSL`. Unchecked: only the loop uses it.
final class TLSConnectionHandle: @unchecked Sendable {
    let pointer: OpaquePointer

    init?(context: TLSContextHandle) {
        guard let pointer = SSL_new(context.pointer) else { return nil }
        self.pointer = pointer
    }

    deinit { SSL_free(pointer) }
}

/// An `SSL_SESSION`, which lets a later connection skip most of the handshake. Unchecked: only the loop uses it.
final class TLSSession: @unchecked Sendable {
    let pointer: OpaquePointer

    init(owning pointer: OpaquePointer) { self.pointer = pointer }

    deinit { SSL_SESSION_free(pointer) }

    /// A TLS 1.3 ticket used twice lets an observer link the connections (RFC 8446 C.4).
    var isSingleUse: Bool { SSL_SESSION_get_protocol_version(pointer) >= TLS1_3_VERSION }
}
