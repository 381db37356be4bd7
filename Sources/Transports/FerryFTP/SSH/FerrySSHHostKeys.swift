import FoundationEssentials

/// How an SFTP server's host key is verified.
///
/// Ferry passes the preferred key type to libcurl through `/proc`. If that is not mounted, the first key that the
/// server offers must be a known one. With libssh, a key in `/etc/ssh/ssh_known_hosts` can make the server offer that
/// type first, so your own file must contain that key too.
public struct FerrySSHHostKeys: Hashable, Sendable {
    enum Rule: Hashable {
        case knownHosts(URL?)
        case fingerprint(String)
        case unverified
    }

    let rule: Rule

    /// Trusts the keys in an OpenSSH known hosts file, which is never written. Nil means `~/.ssh/known_hosts`.
    ///
    /// Hosts may be hashed, or be patterns with `*`, `?` and `!`. A `@revoked` key is refused, and invalid lines are
    /// skipped. Ferry asks the server for the best known key type: Ed25519, then ECDSA, then RSA.
    public static func knownHosts(_ file: URL? = nil) -> Self { Self(rule: .knownHosts(file)) }

    /// Trusts the key with this Base64 SHA-256, with or without the `SHA256:` prefix that `ssh-keygen -l` prints.
    ///
    /// It can be any of the server's keys. Finding it may take up to three connections.
    public static func fingerprint(_ sha256: String) -> Self { Self(rule: .fingerprint(sha256)) }

    /// Accepts any key. An attacker on the network can then impersonate the server and receive the password.
    public static var unverified: Self { Self(rule: .unverified) }
}
