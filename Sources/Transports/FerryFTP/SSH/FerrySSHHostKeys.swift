import FoundationEssentials

/// How an SFTP server is told from an impostor.
public struct FerrySSHHostKeys: Hashable, Sendable {
    enum Rule: Hashable {
        case knownHosts(URL?)
        case fingerprint(String)
        case unverified
    }

    let rule: Rule

    /// The keys in a file of OpenSSH's form, which is never written to. Nil means `~/.ssh/known_hosts`.
    public static func knownHosts(_ file: URL? = nil) -> Self { Self(rule: .knownHosts(file)) }

    /// The one key with this SHA-256 in Base64, with or without the `SHA256:` that `ssh-keygen -l` prints.
    public static func fingerprint(_ sha256: String) -> Self { Self(rule: .fingerprint(sha256)) }

    /// Any key. Anyone on the path can then pose as the server, and is given the password.
    public static var unverified: Self { Self(rule: .unverified) }
}
