import FoundationEssentials

/// A private key to sign in to SFTP servers with.
public struct FerrySSHKey: Sendable {
    let file: URL
    let passphrase: String?

    /// The key in an OpenSSH or PEM file.
    public static func file(_ url: URL, passphrase: String? = nil) -> Self { Self(file: url, passphrase: passphrase) }
}

extension FerrySSHKey: CustomStringConvertible, CustomReflectable {
    /// A description that contains only the file name.
    public var description: String { "the key in \(file.lastPathComponent)" }

    /// An empty mirror, so that `dump` does not reveal the passphrase.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
