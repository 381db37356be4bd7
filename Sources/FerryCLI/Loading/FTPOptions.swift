import Ferry
import FerryFTP
import FoundationEssentials

extension Flag {
    static let sslRequired: Flag = Flag("ssl-reqd", help: "Require TLS for ftp:// URLs, for commands and data")
    static let knownHosts: Flag = Flag(
        "knownhosts", value: .file, help: "Verify SFTP servers by this file, not ~/.ssh/known_hosts")
    static let hostFingerprint: Flag = Flag(
        "hostpubsha256", value: .text("BASE64"), help: "Accept only the SFTP server whose key has this SHA-256")
    static let resumeUpload: Flag = Flag("resume-upload", help: "Send only what the FTP or SFTP server's file lacks")
}

/// Turns on `ftp:`, `ftps:` and `sftp:`.
struct FTPOptions: LoadOptions {
    static let flags: FlagGroup = FlagGroup(
        "FTP and SFTP", [.sslRequired, .knownHosts, .hostFingerprint, .resumeUpload])

    private var options: FerryFTPTransport.Options = FerryFTPTransport.Options()
    private let resumesUpload: Bool

    init(_ arguments: Arguments) {
        resumesUpload = arguments[.resumeUpload]
        options.requiresTLS = arguments[.sslRequired]
        let file: URL? = arguments.value(.knownHosts).map { URL(typedPath: $0) }
        options.hostKeys =
            arguments.value(.hostFingerprint).map { .fingerprint($0) }
            ?? (arguments[.insecure] ? .unverified : .knownHosts(file))
        options.privateKey = arguments.value(.privateKey).map {
            .file(URL(typedPath: $0), passphrase: arguments.value(.passphrase))
        }
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        configuration.schemes.register(FerryFTPTransport(options: options))
    }

    func prepare(_ request: inout FerryRequest) { if resumesUpload { request.resumesUpload = true } }
}

extension Arguments {
    /// Whether `--key` may be meant for SSH, where it needs no certificate.
    var namesSFTP: Bool { addresses.contains { $0.lowercased().hasPrefix("sftp://") } }
}
