#if FERRY_HTTP3
    internal import CFerryNgtcp2
    import FerryCore

    extension FerryError {
        /// The error for a result of ngtcp2 that ends a connection.
        ///
        /// - Parameters:
        ///   - reason: What the server gave, if it closed the connection.
        ///   - isOpen: Whether the handshake had finished.
        init(quic result: Int32, closedWith reason: ngtcp2_ccerr, isOpen: Bool) {
            let lost: Code = isOpen ? .connectionLost : .cannotConnect
            let cause = String(cString: ngtcp2_strerror(result))
            switch result {
            case NGTCP2_ERR_DRAINING where reason.type == NGTCP2_CCERR_TYPE_TRANSPORT && reason.error_code >> 8 == 1:
                // QUIC carries a TLS alert as an error code (RFC 9001 4.8).
                let alert = Int32(reason.error_code & 0xFF)
                let text: String =
                    alert == SSL_AD_CERTIFICATE_REQUIRED
                    ? "the server wants a client certificate"
                    : "the server sent the alert \(alert), \(String(cString: SSL_alert_desc_string_long(alert)))"
                self.init(.tlsFailed, "TLS failed: \(text)")
            case NGTCP2_ERR_DRAINING:
                self.init(
                    lost, "The server closed the QUIC connection with code 0x\(String(reason.error_code, radix: 16))")
            case NGTCP2_ERR_IDLE_CLOSE:
                self.init(lost, "The QUIC connection was silent for longer than the server allows")
            case NGTCP2_ERR_RECV_VERSION_NEGOTIATION:
                self.init(.cannotConnect, "The server does not speak version 1 of QUIC")
            case NGTCP2_ERR_NOMEM:
                self.init(.systemLimitReached, "Out of memory for the QUIC connection")
            default:
                self.init(lost, "The QUIC connection failed: \(cause)")
            }
        }
    }
#endif
