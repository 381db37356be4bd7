import FerryCore

extension FerryError.Code {
    /// libcurl is not installed, or lacks what the request needs.
    public static let libraryUnavailable: Self = Self(rawValue: "libraryUnavailable")
    /// The FTP or SFTP server accepted no credential.
    public static let loginDenied: Self = Self(rawValue: "loginDenied")
    /// The FTP server will not use TLS, which was required.
    public static let tlsUnavailable: Self = Self(rawValue: "tlsUnavailable")
    /// The SFTP server is not among the known hosts.
    public static let hostKeyUnknown: Self = Self(rawValue: "hostKeyUnknown")
    /// The SFTP server's key is not the one that is known for it.
    public static let hostKeyMismatch: Self = Self(rawValue: "hostKeyMismatch")
    /// The server has no such file. Many FTP servers say the same of one that may not be read.
    public static let remoteFileNotFound: Self = Self(rawValue: "remoteFileNotFound")
    /// The server denies access. FTP servers say the same of a folder that does not exist.
    public static let remoteAccessDenied: Self = Self(rawValue: "remoteAccessDenied")
    /// The server has no room for the upload.
    public static let remoteDiskFull: Self = Self(rawValue: "remoteDiskFull")
    /// The server refused the upload, or did not confirm all of it.
    public static let uploadFailed: Self = Self(rawValue: "uploadFailed")
    /// What the server holds is not the start of the upload that was to be resumed.
    public static let cannotResume: Self = Self(rawValue: "cannotResume")
    /// The FTP server refused a command that the transfer needs, or gave a reply that makes no sense.
    public static let unexpectedReply: Self = Self(rawValue: "unexpectedReply")
    /// SSH or SFTP failed, for a reason that has no code of its own.
    public static let sshFailed: Self = Self(rawValue: "sshFailed")
}

extension FerryError {
    static func unsupported(_ setting: String) -> FerryError {
        FerryError(.unsupportedSetting, "The setting \(setting) cannot be honoured for FTP and SFTP")
    }
}
