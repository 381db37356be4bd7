import Ferry
import FerryFTP
import FoundationEssentials

extension Flag {
    static let sslRequired = Flag("ssl-reqd", help: "Require TLS for ftp:// URLs, for commands and data")
    static let knownHosts = Flag(
        "knownhosts", value: .file, help: "Verify SFTP servers by this file, not ~/.ssh/known_hosts")
    static let hostFingerprint = Flag(
        "hostpubsha256", value: .text("BASE64"), help: "Accept only the SFTP server whose key has this SHA-256")
    static let resumeUpload = Flag("resume-upload", help: "Continue an interrupted FTP or SFTP upload")
    static let uploadInPlace = Flag(
        "upload-in-place", help: "Write an FTP or SFTP upload directly, without a temporary file")
}

/// Turns on `ftp:`, `ftps:` and `sftp:`.
struct FTPOptions: LoadOptions {
    static let flags = FlagGroup(
        "FTP and SFTP", [.sslRequired, .knownHosts, .hostFingerprint, .resumeUpload, .uploadInPlace])

    private var options = FerryFTPTransport.Options()
    private let resumesUpload: Bool
    private let uploadsInPlace: Bool

    init(_ arguments: Arguments) {
        resumesUpload = arguments[.resumeUpload]
        uploadsInPlace = arguments[.uploadInPlace]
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

    func prepare(_ request: inout FerryRequest) {
        if resumesUpload { request.resumesUpload = true }
        if uploadsInPlace { request.uploadsInPlace = true }
    }
}

extension Arguments {
    /// Whether `--key` may be meant for SSH, where it needs no certificate.
    var namesSFTP: Bool { addresses.contains { $0.lowercased().hasPrefix("sftp://") } }
}
