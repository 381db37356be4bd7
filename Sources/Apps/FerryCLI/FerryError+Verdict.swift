import Ferry
import FerryDiscovery
import FerryFTP
import FerryPush
import FoundationEssentials

extension FerryError {
    /// The description, without the advice that only a Swift program can follow.
    var commandDescription: String {
        guard code == .unsafeRedirect, let advice = message.firstRange(of: ". Use that URL") else { return description }
        return description.replacing(message[advice.lowerBound...], with: "")
    }

    /// The exit status for this error, and what the user can try.
    var verdict: (status: Failure.Status, advice: String?) {
        switch code {
        case .invalidURL: (.badURL, "Write it as https://host/path")
        case .unsupportedScheme: (.other, "Check the start of the URL")
        case .invalidHeader, .invalidRequest: (.usage, "Check the flags that make the request")
        case .hostNotFound: (.hostNotFound, "Check the name's spelling, and your network")
        case .invalidService: (.usage, nil)
        case .invalidNotification: (.usage, nil)
        case .payloadTooLarge: (.usage, "Shorten it, and let the app fetch the rest")
        case .noMulticastInterface: (.other, "Join a network, and look for MULTICAST in 'ip link'")
        case .serviceNameTaken: (.other, "Choose another name, or leave out --no-rename")
        case .cannotConnect: (.cannotConnect, "Check the address, and that the server is running")
        case .meteredPathForbidden, .cellularPathForbidden:
            (.cannotConnect, "Change networks, or wait for another with --wait-online")
        case .networkStateUnavailable: (.other, "Allow the process netlink sockets")
        case .connectionLost, .requestRefused:
            (.other, mayHaveReachedServer ? "Try again if the request is safe to repeat" : "Try again")
        case .connectTimedOut: (.timedOut, "Check the address, or raise --connect-timeout")
        case .idleTimedOut where message.contains("keep-alive ping"): (.timedOut, "The server or the network has gone")
        case .idleTimedOut: (.timedOut, "Try again, or raise --idle-timeout")
        case .totalTimedOut: (.timedOut, "Try again, or raise --max-time")
        case .tlsFailed where url?.scheme == "ftps":
            (.other, "If the server starts without TLS, use ftp:// and --ssl-reqd")
        case .tlsFailed where message.contains("no version of TLS"):
            (.other, "Check --tlsv1.3, and MinProtocol in openssl.cnf")
        case .tlsFailed: (.other, "Check that this port speaks \(url?.scheme == "ftp" ? "TLS" : "HTTPS")")
        case .certificateUntrusted: (.certificate, "If you trust its issuer, name that with --cacert")
        case .certificateExpired, .certificateNotYetValid:
            (.certificate, "Check this machine's clock, or tell the server's owner")
        case .certificateWrongHost: (.certificate, "Use a name that the certificate lists")
        case .pinMismatch: (.pin, "If the server's owner has changed its key, update --pinnedpubkey")
        case .proxyFailed: (.other, "Check -x and the proxy variables, or go direct with --noproxy '*'")
        case .proxyAuthenticationRequired: (.other, "Give the proxy's user and password with -U")
        // A reply in another protocol brings its own advice.
        case .malformedMessage: (.other, message.contains("; check the port") ? nil : "Tell the server's owner")
        case .truncatedBody: (.cutShort, "Try again")
        case .decompressionFailed: (.badEncoding, "Try --no-compressed")
        case .tooManyRedirects: (.tooManyRedirects, "See the hops with -v, or raise --max-redirs")
        case .unsafeRedirect where message.contains(".httpsToHTTP"): (.other, "To follow it, add --proto-redir http")
        case .unsafeRedirect where message.contains(".bodyToOtherOrigin"):
            (.other, "Use that URL, or add --location-trusted")
        case .unsafeRedirect: (.other, "Use that URL. If it is a sign-in page, give a credential")
        case .invalidRedirect: (.other, "See the redirect with -i --no-location")
        case .unacceptableStatus where response?.status == 401:
            (.httpStatus, "Give the right credential with -u, --netrc or --oauth2-bearer")
        case .unacceptableStatus where response?.status == 407:
            (.httpStatus, "Give the proxy's user and password with -U")
        case .unacceptableStatus: (.httpStatus, "To read the reply, use 'ferry get --no-fail'")
        case .webSocketHandshakeFailed: (.other, "Check that this URL serves a WebSocket")
        case .notCached: (.other, "Load it first with another --cache-policy")
        case .bodyAlreadyRead: (.other, "Send it from a file, which can be read twice")
        case .cannotReadFile:
            (.other, message.contains("exceeds the limit") ? nil : "Check the path and its permissions")
        case .cannotWriteFile: (.cannotWrite, "Check the folder and its permissions")
        case .fileExists: (.cannotWrite, "Remove it, or choose another name")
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
        case .remoteFileNotFound: (.remoteFileNotFound, "Check the path; a folder's ends in /")
        case .remoteAccessDenied: (.remoteAccessDenied, "Check the path and its permissions")
        case .remoteDiskFull: (.remoteDiskFull, "Free some space on the server")
        case .uploadFailed: (.uploadFailed, "Check that this user may write there")
        case .cannotResume: (.cannotResume, "Send it whole, without --resume-upload")
        case .unexpectedReply: (.unexpectedReply, "Check that this port speaks FTP, and the URL's scheme")
        case .sshFailed: (.ssh, "Check that this port speaks SSH, and that a folder's path ends in /")
        default: (.other, nil)
        }
    }
}
