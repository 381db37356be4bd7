internal import CCurl
import Ferry
import FoundationEssentials
import Glibc

extension CurlHandle {
    private var home: String {
        ProcessInfo.processInfo.environment["HOME"] ?? URL.homeDirectory.path(percentEncoded: false)
    }

    /// Returns the file of keys that libcurl is to read. It asks the server for the type of the first.
    func configureHostKeys(for job: Job) throws -> OpenFile? {
        let keys: [String]
        switch job.route.options.hostKeys.rule {
        case .knownHosts(let url):
            let path: String = try url?.filePath(or: .invalidConfiguration) ?? "\(home)/.ssh/known_hosts"
            let text: String?
            do throws(FerryError) {
                text = try OpenFile.ifPresent(path)?.readText(limit: 64 << 20)
            } catch {
                throw FerryError(.invalidConfiguration, error.message, cause: error.cause)
            }
            keys = try KnownHosts(text: text ?? "", for: job.route.origin).keys
        case .fingerprint(let text):
            let digits: Substring = text.trimmingPrefix("SHA256:").prefix { $0 != "=" }
            guard Data(base64Encoded: digits + "=")?.count == 32 else {
                throw FerryError(.invalidConfiguration, "The fingerprint \(text.quoted) is not a SHA-256 in Base64")
            }
            try set(CURLOPT_SSH_HOST_PUBLIC_KEY_SHA256, text: String(digits))
            guard let type = job.hostKeyType else { return nil }
            // The fingerprint decides, so this only has to look like a key.
            keys = ["\(type) \(String(repeating: "A", count: 68))"]
        case .unverified: return nil
        }
        let closeOnExec: UInt32 = 1
        let descriptor: Int32 = ferry_memfd_create("known_hosts", closeOnExec)
        guard descriptor >= 0 else {
            throw FerryError(.systemLimitReached, "Cannot hold the host's keys", errno: errno)
        }
        let file: OpenFile = OpenFile(descriptor: descriptor, path: "/proc/self/fd/\(descriptor)")
        let name: String = KnownHosts.name(of: job.route.origin)
        try file.write(Data(keys.map { "\(name) \($0)\n" }.joined().utf8))
        try set(CURLOPT_SSH_KNOWNHOSTS, text: file.path)
        return file
    }

    func configureSSH(_ options: FerryFTPTransport.Options, credential: FerryCredential?) throws {
        if credential == nil { try set(CURLOPT_USERNAME, text: ProcessInfo.processInfo.userName) }
        // An empty password is not tried, as each failure counts against the account.
        var methods: Int32 = credential?.secret.isEmpty == false ? CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD : 0
        // libcurl would report a key that it cannot read as a refused login.
        if let key = options.privateKey { _ = try Data(setting: key.file) }
        let key: String? =
            try options.privateKey?.file.filePath(or: .invalidConfiguration)
            ?? ["id_ed25519", "id_ecdsa", "id_rsa"].map { "\(home)/.ssh/\($0)" }
            .first { FileManager.default.fileExists(atPath: $0) }
        if let key {
            methods |= CURLSSH_AUTH_PUBLICKEY
            try set(CURLOPT_SSH_PRIVATE_KEYFILE, text: key)
            try set(CURLOPT_KEYPASSWD, text: options.privateKey?.passphrase ?? "")
        }
        try set(CURLOPT_SSH_AUTH_TYPES, Int(methods))
    }
}
