import FerryCore

extension FerryError.Code {
    /// libcurl is missing, too old or built with another TLS library, or it lacks what the request needs.
    public static let libraryUnavailable = Self(rawValue: "libraryUnavailable")
    /// The FTP or SFTP server accepted no credential.
    public static let loginDenied = Self(rawValue: "loginDenied")
    /// TLS is required, and the FTP server refused it.
    public static let tlsUnavailable = Self(rawValue: "tlsUnavailable")
    /// The SFTP server is not among the known hosts.
    public static let hostKeyUnknown = Self(rawValue: "hostKeyUnknown")
    /// The SFTP server's host key does not match the known key.
    public static let hostKeyMismatch = Self(rawValue: "hostKeyMismatch")
    /// The file does not exist on the server. Many FTP servers also report an unreadable file this way.
    public static let remoteFileNotFound = Self(rawValue: "remoteFileNotFound")
    /// The server denied access. FTP servers also report a missing folder this way.
    public static let remoteAccessDenied = Self(rawValue: "remoteAccessDenied")
    /// The server has no room for the upload.
    public static let remoteDiskFull = Self(rawValue: "remoteDiskFull")
    /// The server refused the upload, or did not confirm all of it.
    public static let uploadFailed = Self(rawValue: "uploadFailed")
    /// The upload cannot resume, because the server's partial file does not match the start of the body.
    public static let cannotResume = Self(rawValue: "cannotResume")
    /// The FTP server refused a command that the transfer needs, or sent an invalid reply.
    public static let unexpectedReply = Self(rawValue: "unexpectedReply")
    /// SSH or SFTP failed, for a reason that has no code of its own.
    public static let sshFailed = Self(rawValue: "sshFailed")
}

extension FerryError {
    static func unsupported(_ setting: String) -> FerryError {
        FerryError(.unsupportedSetting, "The setting \(setting) is not supported for FTP and SFTP")
    }
}
