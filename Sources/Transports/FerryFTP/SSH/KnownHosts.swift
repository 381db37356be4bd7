internal import CFerryOpenSSL
import FerryCore
import FoundationEssentials
import Glibc

/// The keys that an OpenSSH known hosts file lists for one server.
///
/// Ferry parses the file because libcurl is unreliable at it. libcurl assumes that the first hashed line is the
/// server's and requests that key type, stops at a line that it cannot parse, and supports neither patterns nor
/// `@revoked`.
struct KnownHosts {
    /// The preferred first.
    static let keyTypes: [String] = [
        "ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "ssh-rsa",
    ]

    /// Each a type and a key in Base64, the preferred first.
    let keys: [String]

    /// Throws `hostKeyMismatch` if the server has keys and all are revoked.
    init(text: String, for origin: Origin) throws(FerryError) {
        // Like OpenSSH, fall back to the keys for the default port.
        let names: [String] = [Self.name(of: origin), Self.host(of: origin)]
        var found: [[String]] = [[], []]
        var revoked: Set<String> = []
        for line in text.utf8.split(whereSeparator: { $0 == 0x0A || $0 == 0x0D }) {
            var words: [String] = line.split { $0 == 0x20 || $0 == 0x09 }.prefix(4).map { String(Substring($0)) }
            let isRevoked: Bool = words.first == "@revoked"
            if isRevoked { words.removeFirst() }
            guard words.count >= 3, !words[0].hasPrefix("#"), Self.keyTypes.contains(words[1]) else { continue }
            let key: String = "\(words[1]) \(words[2])"
            for index in names.indices where Self.matches(names[index], words[0]) {
                if isRevoked { revoked.insert(key) } else { found[index].append(key) }
            }
        }
        let listed: [String] = found.first { !$0.isEmpty } ?? []
        keys = Self.keyTypes.flatMap { type in listed.filter { $0.hasPrefix(type) && !revoked.contains($0) } }
        guard keys.isEmpty, !listed.isEmpty else { return }
        throw FerryError(.hostKeyMismatch, "The known host key of \(origin.authority) has been revoked")
    }

    /// How such a file names a server.
    static func name(of origin: Origin) -> String {
        origin.port == 22 ? host(of: origin) : "[\(host(of: origin))]:\(origin.port)"
    }

    private static func host(of origin: Origin) -> String { String(origin.host.prefix { $0 != "%" }) }

    private static func matches(_ name: String, _ field: String) -> Bool {
        if field.hasPrefix("|1|") {
            let parts: [[UInt8]] = field.dropFirst(3).split(separator: "|").compactMap {
                Data(base64Encoded: String($0)).map(Array.init)
            }
            var digest: [UInt8] = Array(repeating: 0, count: Int(SHA_DIGEST_LENGTH))
            return parts.count == 2
                && HMAC(EVP_sha1(), parts[0], Int32(parts[0].count), Array(name.utf8), name.utf8.count, &digest, nil)
                    != nil
                && digest == parts[1]
        }
        let fitting: [Substring] = field.lowercased().split(separator: ",").filter {
            fnmatch(String($0.trimmingPrefix("!").replacing("[", with: "\\[")), name, 0) == 0
        }
        return !fitting.isEmpty && !fitting.contains { $0.hasPrefix("!") }
    }
}
