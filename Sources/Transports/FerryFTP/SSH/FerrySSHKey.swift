import FoundationEssentials

/// A private key to sign in to SFTP servers with.
public struct FerrySSHKey: Sendable {
    let file: URL
    let passphrase: String?

    /// The key in a file of OpenSSH's or PEM form.
    public static func file(_ url: URL, passphrase: String? = nil) -> Self { Self(file: url, passphrase: passphrase) }
}

extension FerrySSHKey: CustomStringConvertible, CustomReflectable {
    /// Names the file alone.
    public var description: String { "the key in \(file.lastPathComponent)" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
