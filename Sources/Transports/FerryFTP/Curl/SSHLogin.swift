internal import CFerryCurl
import FerryCore
import FoundationEssentials
import Glibc

/// Verifies the server and signs in to it, for one SFTP job.
///
/// Each new socket starts with all authentication methods disabled, and only an accepted host key enables them. So a
/// libcurl that skips the key callback sends no credential.
final class SSHLogin {
    private static var home: String {
        ProcessInfo.processInfo.environment["HOME"] ?? URL.homeDirectory.path(percentEncoded: false)
    }

    private let handle: CurlHandle
    private let verifier: HostKeyVerifier
    /// It must stay open while libcurl runs.
    private let knownHosts: OpenFile
    private var methods: Int = ferry_curl_ssh_auth_none
    /// Nil until the server has shown a key on the newest socket.
    private(set) var verdict: HostKeyVerifier.Verdict?
    private(set) var hostKeyType: HostKeyType?
    /// Whether this job opened a socket whose key has not been accepted. A reused connection was verified earlier.
    private(set) var isUnverified: Bool = false

    /// Sets the options of `handle`. It may read files.
    init(for job: Job, on handle: CurlHandle) throws {
        self.handle = handle
        verifier = try HostKeyVerifier(job.route.options.hostKeys, for: job.route.origin, home: Self.home)
        knownHosts = try Self.file(listing: job.hostKeyType?.placeholders ?? verifier.knownKeys, for: job.route.origin)
        // libcurl calls back only if it has such a file, and asks the server for the type of the first key in it.
        try handle.set(CURLOPT_SSH_KNOWNHOSTS, text: knownHosts.path)
        let callback: curl_sshkeycallback = { _, _, found, _, context in
            guard let context, let found,
                Unmanaged<SSHLogin>.fromOpaque(context).takeUnretainedValue().accepts(found.pointee)
            else { return Int32(CURLKHSTAT_REJECT.rawValue) }
            return Int32(CURLKHSTAT_FINE.rawValue)
        }
        try handle.set(CURLOPT_SSH_KEYFUNCTION, callback: callback)
        try handle.set(CURLOPT_SSH_KEYDATA, address: Unmanaged.passUnretained(self).toOpaque())
        try configure(job.credential, key: job.route.options.privateKey)
    }

    /// Forbids signing in until the new socket's host key is accepted.
    func socketWillOpen() throws(FerryError) {
        verdict = nil
        isUnverified = true
        try handle.set(CURLOPT_SSH_AUTH_TYPES, ferry_curl_ssh_auth_none)
    }

    /// Leaves the private key out of the next attempt. Returns false if there is no password to try instead.
    func fallBackToPassword() -> Bool {
        guard methods == ferry_curl_ssh_auth_key | ferry_curl_ssh_auth_password else { return false }
        methods = ferry_curl_ssh_auth_password
        return true
    }

    private func configure(_ credential: FerryCredential?, key: FerrySSHKey?) throws {
        if credential == nil { try handle.set(CURLOPT_USERNAME, text: ProcessInfo.processInfo.userName) }
        // An empty password is not tried, as each failure counts against the account.
        if credential?.secret.isEmpty == false { methods |= ferry_curl_ssh_auth_password }
        // libcurl would report a key that it cannot read as a refused login.
        if let key { _ = try Data(setting: key.file) }
        let path: String? =
            try key?.file.filePath(or: .invalidConfiguration)
            ?? ["id_ed25519", "id_ecdsa", "id_rsa"].map { "\(Self.home)/.ssh/\($0)" }
            .first { FileManager.default.fileExists(atPath: $0) }
        if let path {
            methods |= ferry_curl_ssh_auth_key
            try handle.set(CURLOPT_SSH_PRIVATE_KEYFILE, text: path)
            try handle.set(CURLOPT_KEYPASSWD, text: key?.passphrase ?? "")
        }
        // Newer versions of libcurl read this before they open a socket, to decide whether to use the key at all.
        try handle.set(CURLOPT_SSH_AUTH_TYPES, methods)
    }

    private func accepts(_ found: curl_khkey) -> Bool {
        guard let start = found.key else { return false }
        // libssh2 gives the key's bytes, which start with a zero, and libssh gives them in Base64.
        let bytes = Data(bytes: start, count: found.len == 0 ? strlen(start) : found.len)
        verdict = verifier.verdict(on: bytes.first == 0 ? bytes : Data(base64Encoded: bytes) ?? Data())
        hostKeyType =
            switch found.keytype {
            case CURLKHTYPE_ED25519: .ed25519
            case CURLKHTYPE_ECDSA: .ecdsa
            case CURLKHTYPE_RSA: .rsa
            default: nil
            }
        guard verdict == .accepted, (try? handle.set(CURLOPT_SSH_AUTH_TYPES, methods)) != nil else { return false }
        isUnverified = false
        return true
    }

    private static func file(listing keys: [String], for origin: Origin) throws(FerryError) -> OpenFile {
        let closeOnExec: UInt32 = 1
        let descriptor: Int32 = ferry_memfd_create("known_hosts", closeOnExec)
        guard descriptor >= 0 else {
            throw FerryError(.systemLimitReached, "Cannot pass the known host keys to libcurl", errno: errno)
        }
        let file = OpenFile(descriptor: descriptor, path: "/proc/self/fd/\(descriptor)")
        // libssh2 needs the exact name. The wildcard is for libssh, which may rename the host by ~/.ssh/config.
        let names: String = "\(KnownHosts.name(of: origin)),*"
        try file.write(Data(keys.map { "\(names) \($0)\n" }.joined().utf8))
        return file
    }
}
