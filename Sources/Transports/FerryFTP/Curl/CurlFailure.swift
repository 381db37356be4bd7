internal import CFerryCurl
import FerryCore

/// Maps the details of a failed transfer to an error. It does no I/O.
struct CurlFailure {
    let code: CURLcode
    /// libcurl's error message.
    let detail: String
    let job: Job
    let reply: Reply?
    /// The status with which an HTTP proxy answered CONNECT, or 0.
    let tunnelStatus: Int64
    let hostKey: HostKeyVerifier.Verdict?
    let hasMovedData: Bool

    var error: FerryError {
        let (code, summary): (FerryError.Code, String) = verdict
        var words: String = detail.printable
        if let reply, reply.isRefusal {
            // Some servers repeat the command that they refuse.
            let secret: String = job.credential?.secret ?? ""
            words = (secret.isEmpty ? reply.line : reply.line.replacing(secret, with: "…")).quoted
        }
        var error = FerryError(code, "\(summary): \(words)")
        error.mayHaveReachedServer = hasMovedData
        return error
    }

    private var server: String { job.route.origin.authority }
    private var firstHop: String { job.route.proxy.map { "the proxy \($0)" } ?? server }

    private var verdict: (FerryError.Code, String) {
        let isSOCKSLogin: Bool = detail.contains("User was rejected") || detail.contains("No authentication")
        if tunnelStatus == 407 || (code == CURLE_PROXY && isSOCKSLogin) {
            return (.proxyAuthenticationRequired, "No credential was accepted by \(firstHop)")
        }
        if tunnelStatus >= 300 || code == CURLE_PROXY {
            return (.proxyFailed, "Cannot open a tunnel through \(firstHop)")
        }
        if job.action.isWrite, code == CURLE_REMOTE_DISK_FULL || reply?.code == 452 || reply?.code == 552 {
            return (.remoteDiskFull, "There is not enough storage space on \(server)")
        }
        if reply?.code == 522, job.route.tls != nil {
            return (.tlsFailed, "TLS failed on the data connection to \(server)")
        }
        if hasMovedData {
            return job.action.isWrite
                ? (reply?.code ?? 0 >= 500 ? .uploadFailed : .connectionLost, "The upload was cut short")
                : (.truncatedBody, "The transfer was cut short")
        }
        // RFC 959 4.2: the same request may succeed later.
        if let reply, (400..<500).contains(reply.code), code != CURLE_USE_SSL_FAILED {
            return (.requestRefused, "The request was temporarily refused by \(server)")
        }
        switch code {
        case CURLE_COULDNT_RESOLVE_HOST: return (.hostNotFound, "Cannot find \(server)")
        case CURLE_COULDNT_RESOLVE_PROXY: return (.hostNotFound, "Cannot find \(firstHop)")
        case CURLE_COULDNT_CONNECT, CURLE_FTP_CANT_GET_HOST: return (.cannotConnect, "Cannot connect to \(firstHop)")
        case CURLE_OPERATION_TIMEDOUT: return (.idleTimedOut, "No answer came from \(server)")
        case CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_GOT_NOTHING:
            return (.connectionLost, "The connection to \(server) was lost")
        case CURLE_PARTIAL_FILE: return (.truncatedBody, "The transfer was cut short")
        case CURLE_LOGIN_DENIED:
            guard job.route.isSSH, let key = job.route.options.privateKey else {
                return (.loginDenied, "Cannot sign in to \(server)")
            }
            return (
                .loginDenied,
                "Cannot sign in to \(server) with \(key): it was refused, or its passphrase is missing or wrong"
            )
        case CURLE_FAILED_INIT where detail.contains("exchange encryption keys"):
            return (
                .sshFailed, "No SSH algorithm in common with \(server), or it has no host key of the known type"
            )
        case CURLE_REMOTE_FILE_NOT_FOUND: return (.remoteFileNotFound, "The file is not available")
        case CURLE_REMOTE_ACCESS_DENIED: return (.remoteAccessDenied, "The path is not accessible")
        case CURLE_UPLOAD_FAILED: return (.uploadFailed, "The upload was refused")
        case CURLE_FTP_COULDNT_USE_REST, CURLE_BAD_DOWNLOAD_RESUME: return (.cannotResume, "Cannot resume")
        case CURLE_USE_SSL_FAILED: return (.tlsUnavailable, "TLS is required, and \(server) refuses it")
        case CURLE_PEER_FAILED_VERIFICATION:
            // On SFTP, a failure before any host key was shown concerns the certificate of the proxy.
            return job.route.isSSH && (hostKey != nil || !job.route.hasTLSProxy) ? hostKeyVerdict : certificateVerdict
        case CURLE_SSL_PINNEDPUBKEYNOTMATCH:
            return (.pinMismatch, "The public key of \(server) matches no pin, and FTPS cannot pin an issuer")
        case CURLE_SSL_CACERT_BADFILE: return (.invalidConfiguration, "The trusted roots cannot be used")
        case CURLE_SSL_CERTPROBLEM: return (.invalidConfiguration, "The client certificate cannot be used")
        case CURLE_SSL_CONNECT_ERROR, CURLE_SSL_CIPHER: return (.tlsFailed, "TLS with \(server) failed")
        case CURLE_URL_MALFORMAT: return (.invalidURL, "The URL cannot be used")
        case CURLE_UNSUPPORTED_PROTOCOL, CURLE_NOT_BUILT_IN:
            return (.libraryUnavailable, "The installed libcurl lacks a required feature")
        default:
            return job.route.isSSH
                ? (.sshFailed, "SFTP with \(server) failed") : (.unexpectedReply, "FTP with \(server) failed")
        }
    }

    private var hostKeyVerdict: (FerryError.Code, String) {
        hostKey == .unknown
            ? (.hostKeyUnknown, "The host \(server) is not among the known hosts")
            : (.hostKeyMismatch, "The host key of \(server) is not the expected one")
    }

    /// libcurl has one code for all certificate errors and discards OpenSSL's, so the message text decides.
    private var certificateVerdict: (FerryError.Code, String) {
        let causes: KeyValuePairs<String, FerryError.Code> = [
            "has expired": .certificateExpired, "not yet valid": .certificateNotYetValid,
            "subject name": .certificateWrongHost,
        ]
        let code: FerryError.Code = causes.first { detail.contains($0.key) }?.value ?? .certificateUntrusted
        let peer: String = job.route.hasTLSProxy ? "\(server) or of \(firstHop)" : server
        return (code, "The certificate of \(peer) was refused")
    }
}
