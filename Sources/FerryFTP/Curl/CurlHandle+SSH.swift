internal import CCurl
import FerryCore
import FoundationEssentials

extension CurlHandle {
    func configureSSH(_ options: FerryFTPTransport.Options, credential: FerryCredential?) throws {
        let home: String = ProcessInfo.processInfo.environment["HOME"] ?? URL.homeDirectory.path(percentEncoded: false)
        switch options.hostKeys.rule {
        case .knownHosts(let file):
            let path: String = try file?.filePath(or: .invalidConfiguration) ?? "\(home)/.ssh/known_hosts"
            try set(CURLOPT_SSH_KNOWNHOSTS, text: path)
        case .fingerprint(let text):
            let digits: Substring = text.trimmingPrefix("SHA256:").prefix { $0 != "=" }
            guard Data(base64Encoded: digits + "=")?.count == 32 else {
                throw FerryError(.invalidConfiguration, "The fingerprint \(text.quoted) is not a SHA-256 in Base64")
            }
            try set(CURLOPT_SSH_HOST_PUBLIC_KEY_SHA256, text: String(digits))
        case .unverified: break
        }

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
