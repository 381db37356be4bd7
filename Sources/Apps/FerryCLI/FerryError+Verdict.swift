import Ferry
import FerryDiscovery
import FerryFTP
import FoundationEssentials

#if !FERRY_GET_ONLY
    import FerryPush
#endif

extension FerryError {
    /// The description, without the advice that only a Swift program can follow.
    var commandDescription: String {
        let start: String? = code == .unsafeRedirect ? ". Use that URL" : code == .truncatedBody ? ". To use them" : nil
        guard let start, let advice = message.firstRange(of: start) else { return description }
        return description.replacing(message[advice.lowerBound...], with: "")
    }

    /// The exit status for this error, and what the user can try.
    var verdict: (status: Failure.Status, advice: String?) {
        switch code {
        case .invalidURL: (.badURL, "Write it as https://host/path")
        case .unsupportedScheme: (.other, "Check the start of the URL")
        case .invalidHeader, .invalidRequest: (.usage, "Check the flags that make the request")
        case .hostNotFound where message.hasPrefix("The proxy") || message.hasPrefix("Cannot find the proxy"):
            (.proxyNotFound, "Check -x and the proxy variables")
        case .hostNotFound: (.hostNotFound, "Check the name's spelling, and your network")
        case .invalidService: (.usage, nil)
        #if !FERRY_GET_ONLY
            case .invalidNotification: (.usage, nil)
            case .payloadTooLarge: (.usage, "Shorten it, and let the app fetch the rest")
        #endif
        case .noMulticastInterface: (.other, "Join a network, and look for MULTICAST in 'ip link'")
        case .serviceNameTaken: (.other, "Choose another name, or leave out --no-rename")
        case .cannotConnect: (.cannotConnect, "Check the address, and that the server is running")
        case .meteredPathForbidden, .cellularPathForbidden:
            (.cannotConnect, "Change networks, or wait for another with --wait-online")
        case .networkStateUnavailable: (.other, "Allow this process to open netlink sockets")
        case .connectionLost, .requestRefused:
            (statusOfLoss, mayHaveReachedServer ? "Try again if the request is safe to repeat" : "Try again")
        case .connectTimedOut: (.timedOut, "Check the address, or raise --connect-timeout")
        case .idleTimedOut where message.contains("keep-alive ping"):
            (.timedOut, "Check that the server and the network are up")
        case .idleTimedOut where message.contains("--speed-limit"): (.timedOut, nil)
        case .idleTimedOut: (.timedOut, "Try again, or raise --idle-timeout or --speed-time")
        case .totalTimedOut: (.timedOut, "Try again, or raise --max-time")
        case .tlsFailed where url?.scheme == "ftps":
            (.tlsFailed, "If the server starts without TLS, use ftp:// and --ssl-reqd")
        case .tlsFailed where message.contains("no version of TLS"):
            (.tlsFailed, "Check --tlsv1.3, --tls-max, and MinProtocol in openssl.cnf")
        // Under TLS 1.3 this refusal comes after the handshake.
        case .tlsFailed where message.contains("wants a client certificate"):
            (.connectionBroken, "Give one with --cert")
        case .tlsFailed: (.tlsFailed, "Check that this port speaks \(url?.scheme == "ftp" ? "TLS" : "HTTPS")")
        case .certificateUntrusted: (.certificate, "If you trust its issuer, pass the CA certificate with --cacert")
        case .certificateExpired, .certificateNotYetValid:
            (.certificate, "Check this machine's clock, or tell the server's owner")
        case .certificateWrongHost: (.certificate, "Use a name that the certificate lists")
        case .pinMismatch: (.pin, "If the server's owner has changed its key, update --pinnedpubkey")
        case .invalidConfiguration: (statusOfSetting, nil)
        case .proxyFailed: (statusOfProxy, "Check -x and the proxy variables, or go direct with --noproxy '*'")
        case .proxyAuthenticationRequired: (statusOfProxy, "Give the proxy's user and password with -U")
        // A reply in another protocol brings its own advice.
        case .malformedMessage where message.contains("; check the port"): (.other, nil)
        case .malformedMessage:
            (message.contains("chunk") ? .connectionBroken : .unexpectedReply, "Tell the server's owner")
        case .headersTooLarge: (.connectionBroken, nil)
        case .fileTooLarge: (.fileTooLarge, nil)
        case .truncatedBody where message.contains("close_notify"):
            (.cutShort, "To keep the partial body, use 'ferry get URL > FILE'")
        case .truncatedBody: (statusOfLoss, "Try again")
        case .decompressionFailed: (.badEncoding, "Try --no-compressed")
        case .tooManyRedirects: (.tooManyRedirects, "See the hops with -v, or raise --max-redirs")
        case .unsafeRedirect where message.contains(".httpsToHTTP"): (.other, "To follow it, add --proto-redir http")
        case .unsafeRedirect where message.contains(".bodyToOtherOrigin"):
            (.other, "Use that URL, or add --location-trusted")
        case .unsafeRedirect where response?.status == 301 && response?.request.isUpload == false:
            (.other, "Use that URL, or add --post301")
        case .unsafeRedirect: (.other, "Use that URL. If it is a sign-in page, give a credential")
        case .invalidRedirect: (message.contains("URL") ? .badURL : .other, "See the redirect with -i --no-location")
        case .unacceptableStatus where response?.status == 401:
            (.httpStatus, "Give the right credential with -u, --netrc or --oauth2-bearer")
        case .unacceptableStatus where response?.status == 407:
            (.httpStatus, "Give the proxy's user and password with -U")
        case .unacceptableStatus where response?.status == 413 && uploadResumeData != nil:
            (.httpStatus, "Send it in smaller requests, with --chunk-size")
        case .unacceptableStatus: (.httpStatus, nil)
        case .webSocketHandshakeFailed: (.other, "Check that this URL serves a WebSocket")
        case .notCached: (.other, "Load it first with another --cache-policy")
        case .bodyAlreadyRead: (.cannotRewind, "Send it from a file, which can be read twice")
        case .cannotReadFile where message.contains("exceeds the limit"): (.other, nil)
        case .cannotReadFile:
            (url?.isFileURL == true ? .cannotReadFileURL : .cannotRead, "Check the path and its permissions")
        case .cannotWriteFile: (.cannotWrite, "Check the folder and its permissions")
        case .fileExists: (.cannotWrite, "Remove it, or choose another name")
        case .destinationBusy where message.contains("upload"): (.uploadFailed, "Wait for it to end")
        case .destinationBusy: (.cannotWrite, "Wait for it to end, or choose another name")
        case .digestMismatch: (.other, "Check the URL and the digest")
        case .unexpectedMediaType: (.other, "If that is a sign-in page, give a credential or cookies")
        case .diskFull: (.cannotWrite, "Free some space, or write somewhere else")
        case .systemLimitReached: (.other, "Check the limits that 'ulimit -a' shows")
        case .loginDenied: (.loginDenied, "Give the right credential with -u, --netrc or --key")
        case .tlsUnavailable: (.tlsUnavailable, "Check whether the server offers ftps:// or sftp://")
        case .hostKeyUnknown:
            (.certificate, "Connect once with ssh to check and record its key, or give --hostpubsha256")
        case .hostKeyMismatch: (.certificate, "Ask the server's owner whether its key has changed")
        case .remoteFileNotFound: (.remoteFileNotFound, "Check the path. A folder's path must end in /")
        case .remoteAccessDenied: (.remoteAccessDenied, "Check the path and its permissions")
        case .remoteDiskFull: (.remoteDiskFull, "Free some space on the server")
        case .uploadFailed: (.uploadFailed, "Check that this user may write there")
        case .fileChanged: (.cannotRead, "Upload it when nothing writes to it, or upload a copy")
        case .uploadTooLarge: (.fileTooLarge, nil)
        case .uploadStalled: (.uploadFailed, "Try again, or tell the server's owner")
        case .uploadOutcomeUnknown: (.uploadFailed, "Check the server first; running this again uploads the file again")
        case .cannotResume: (.cannotResume, "Send it whole, without --resume-upload")
        case .unexpectedReply: (.unexpectedReply, "Check that this port speaks FTP, and the URL's scheme")
        case .sshFailed: (.ssh, "Check that this port speaks SSH, and that a folder's path ends in /")
        default: (.other, nil)
        }
    }

    // Where curl has several exit statuses for one error code, choose by the message, since a background transfer keeps
    // no other detail.

    private var statusOfLoss: Failure.Status {
        if message.contains("reset the stream") { return .streamReset }
        if message.contains("reset") { return .connectionBroken }
        if code == .truncatedBody { return .cutShort }
        if code == .requestRefused { return .other }
        return message.contains("closed the connection")
            ? .emptyReply : .connectionBroken
    }

    private var statusOfProxy: Failure.Status { message.contains("proxy socks5") ? .socksFailed : .connectionBroken }

    private var statusOfSetting: Failure.Status {
        if message.contains("client certificate") || message.contains("private key") { return .clientCertificate }
        if message.contains("TLS version") { return .tlsFailed }
        let isOfRoots: Bool =
            message.contains("trusted roots") || message.contains("certificate") || message.hasPrefix("Cannot open")
        return isOfRoots ? .badRoots : .other
    }
}
