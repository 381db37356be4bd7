/// A list that a command's man page has, and its help leaves out.
package struct ManualSection: Sendable {
    let title: String
    let entries: [(term: String, text: String)]

    package init(_ title: String, _ entries: [(term: String, text: String)]) {
        self.title = title
        self.entries = entries
    }

    package static func exitStatus(_ statuses: [Failure.Status]) -> ManualSection {
        ManualSection("Exit status", [("0", "Success")] + statuses.map { ("\($0.rawValue)", $0.meaning) })
    }

    /// The variables that every program reads, after its own.
    package static func environment(_ own: [(term: String, text: String)]) -> ManualSection {
        let shared: [(term: String, text: String)] = [
            ("http_proxy, https_proxy, all_proxy", "The proxy for each scheme, and the fallback for all schemes"),
            ("no_proxy", "Names, addresses and CIDR ranges to reach without a proxy"),
            ("SSL_CERT_FILE, SSL_CERT_DIR", "Replace the system's bundle and folder of trusted certificates"),
            ("NO_COLOR", "Turns colour off"),
            ("XDG_STATE_HOME", "Where state is kept (default: ~/.local/state)"),
        ]
        return ManualSection("Environment", own + shared)
    }
}

extension Failure.Status {
    fileprivate var meaning: String {
        switch self {
        case .other: "Any other failure"
        case .usage: "The command line is wrong"
        case .badURL: "The URL is malformed"
        case .proxyNotFound: "The proxy's name was not found"
        case .hostNotFound: "The host's name was not found"
        case .cannotConnect: "No connection could be made"
        case .unexpectedReply: "The server's reply was not understood"
        case .remoteAccessDenied: "The FTP or SFTP server denied access"
        case .cutShort: "The body was cut short"
        case .httpStatus: "The server answered with an error status"
        case .cannotWrite: "The output could not be written"
        case .uploadFailed: "An upload was refused, stalled, is already running, or has an unknown outcome"
        case .timedOut: "The operation timed out"
        case .cannotResume: "The transfer could not be resumed"
        case .tooManyRedirects: "There were too many redirects"
        case .certificate: "The server's certificate or host key was refused"
        case .badEncoding: "A compressed body is damaged"
        case .tlsUnavailable: "The FTP server does not offer TLS"
        case .loginDenied: "Signing in failed, or is needed"
        case .remoteDiskFull: "The server's disk is full"
        case .remoteFileNotFound: "The FTP or SFTP server has no such file"
        case .ssh: "The SSH session failed"
        case .pin: "The server's key is not the pinned one"
        case .cannotRead: "A local file could not be read"
        case .rangeRefused: "The server did not send the range to continue with"
        case .tlsFailed: "The TLS handshake failed"
        case .cannotReadFileURL: "The file of a file: URL could not be read"
        case .emptyReply: "The server closed the connection without a reply"
        case .connectionBroken: "The connection broke, or an HTTP proxy opened no tunnel"
        case .clientCertificate: "The client certificate or its key could not be used"
        case .fileTooLarge: "The file exceeds the size limit"
        case .cannotRewind: "The body was needed a second time, and came from a pipe"
        case .badRoots: "The trusted certificates could not be read"
        case .streamReset: "The server reset the HTTP/2 or HTTP/3 stream"
        case .socksFailed: "A SOCKS proxy opened no tunnel"
        case .closedPipe: "Standard output was closed by its reader (broken pipe)"
        }
    }
}
