internal import CFerryOpenSSL
import FerryCore
import Glibc

/// The first error in OpenSSL's queue for this thread.
struct OpenSSLError {
    private let code: UInt

    /// Takes the error and empties the queue, so that it cannot be mistaken for a later call's.
    static func take() -> OpenSSLError {
        defer { ERR_clear_error() }
        return OpenSSLError(code: ERR_get_error())
    }

    /// Looking at the queue is much cheaper than clearing it, and it is nearly always empty.
    static func clear() { if ERR_peek_error() != 0 { ERR_clear_error() } }

    /// Leaves the error in the queue.
    static func peek() -> OpenSSLError { OpenSSLError(code: ERR_peek_error()) }

    /// The error, if OpenSSL could not read a root for want of descriptors or memory. It then calls the issuer unknown.
    var shortage: FerryError? { .shortageOfRoots(errno: ferry_error_errno(code)) }

    var isPresent: Bool { code != 0 }

    var reason: String { ERR_reason_error_string(code).map { String(cString: $0) } ?? "an unknown error" }

    var asFerryError: FerryError {
        let hint: String =
            switch ferry_error_reason(code, ERR_LIB_SSL) {
            case SSL_R_WRONG_VERSION_NUMBER, SSL_R_PACKET_LENGTH_TOO_LONG: "; the peer does not seem to speak TLS"
            case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED: "; the server wants a client certificate"
            case SSL_R_UNSUPPORTED_PROTOCOL, SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
                "; no version of TLS is supported by both sides"
            default: ""
            }
        return FerryError(.tlsFailed, "TLS failed: \(reason)\(hint)")
    }
}

extension FerryError {
    static func cannotStartTLS() -> FerryError {
        FerryError(.tlsFailed, "Cannot start TLS: \(OpenSSLError.take().reason)")
    }

    /// Nil unless `errno` tells of a limit of the system, which may pass.
    static func shortageOfRoots(errno: Int32) -> FerryError? {
        let error = FerryError(.tlsFailed, "Cannot read the trusted roots", errno: errno)
        return error.code == .systemLimitReached ? error : nil
    }

    /// The shortage, if `result` calls the issuer unknown while no file can be opened.
    ///
    /// OpenSSL 3.0.22, unlike 3.0.19, leaves no error of a root that it could not open in a hashed folder.
    static func shortageOfRoots(behind result: Int) -> FerryError? {
        let unknownIssuer: [Int32] = [
            X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY,
            X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE, X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT,
            X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN,
        ]
        guard unknownIssuer.contains(Int32(truncatingIfNeeded: result)) else { return nil }
        let descriptor: Int32 = open("/", O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { return shortageOfRoots(errno: Glibc.errno) }
        close(descriptor)
        return nil
    }

    /// The error for an `X509_V_ERR` code.
    static func certificate(_ result: Int, of host: String) -> FerryError {
        let subject: String = "The certificate of \(host)"
        switch Int32(truncatingIfNeeded: result) {
        case X509_V_ERR_CERT_HAS_EXPIRED:
            return FerryError(.certificateExpired, "\(subject) has expired, or this machine's clock is wrong")
        case X509_V_ERR_CERT_NOT_YET_VALID:
            return FerryError(.certificateNotYetValid, "\(subject) is not valid yet, or this machine's clock is wrong")
        case X509_V_ERR_HOSTNAME_MISMATCH, X509_V_ERR_IP_ADDRESS_MISMATCH:
            return FerryError(.certificateWrongHost, "The server's certificate is not for \(host)")
        default:
            let reason = String(cString: X509_verify_cert_error_string(result))
            return FerryError(.certificateUntrusted, "\(subject) is not trusted: \(reason)")
        }
    }
}
