import FerryCore
import FerryCrypto
import FerryPlatform

/// A Digest challenge that Ferry can answer (RFC 7616, and RFC 2069's form without `qop`). It does no I/O.
struct DigestChallenge: Sendable {
    /// By their names in HTTP, the weakest first.
    private static let hashes: [(name: String, function: Hash)] = [
        ("md5", .md5), ("sha-256", .sha256), ("sha-512-256", .truncatedSHA512),
    ]

    let nonce: [UInt8]
    /// Higher for a stronger hash.
    let strength: Int
    private let challenge: HTTPChallenge
    private let isSession: Bool
    private let hasQuality: Bool

    /// Nil for a hash that is unknown or switched off, and where only `auth-int` is offered.
    init?(_ challenge: HTTPChallenge) {
        let algorithm: String = challenge["algorithm"]?.lowercased() ?? "md5"
        let qualities: [Substring] = (challenge["qop"] ?? "").lowercased().split { $0 == "," || $0.isWhitespace }
        guard let nonce = challenge.parameters["nonce"], qualities.isEmpty || qualities.contains("auth"),
            let strength = Self.hashes.firstIndex(where: { algorithm == $0.name || algorithm == $0.name + "-sess" })
        else { return nil }
        self.challenge = challenge
        self.nonce = nonce
        self.strength = strength
        isSession = algorithm.hasSuffix("-sess")
        hasQuality = !qualities.isEmpty

        guard !hash([]).isEmpty else { return nil }
    }

    /// Whether the server says that only the nonce was wrong.
    var isStale: Bool { challenge["stale"]?.lowercased() == "true" }

    /// The value of `Authorization` for the `count`th use of the nonce.
    func authorization(
        user: String, password: String, method: FerryMethod, target: String, count: UInt32, clientNonce: String
    ) -> [UInt8] {
        let realm: [UInt8] = challenge.parameters["realm"] ?? []
        let (name, cnonce): ([UInt8], [UInt8]) = (Array(user.utf8), Array(clientNonce.utf8))
        let serial: [UInt8] = Array(withUnsafeBytes(of: count.bigEndian) { $0.hexDigits }.utf8)
        var secret: [UInt8] = hash([name, realm, Array(password.utf8)])
        if isSession { secret = hash([secret, nonce, cnonce]) }
        let quality: [[UInt8]] = hasQuality ? [serial, cnonce, Array("auth".utf8)] : []
        let action: [UInt8] = hash([Array(method.rawValue.utf8), Array(target.utf8)])

        var fields: [[UInt8]] = []
        func add(_ name: String, _ value: some Sequence<UInt8>) { fields.append(Array("\(name)=".utf8) + value) }
        if challenge["userhash"]?.lowercased() == "true" {
            add("username", hash([name, realm]).asQuotedString)
            add("userhash", "true".utf8)
        } else if name.contains(where: { $0 < 0x20 || $0 == 0x7F }) {
            add("username*", ("UTF-8''" + PercentEncoding.encode(name, allowing: .none)).utf8)
        } else {
            // Also UTF-8, as browsers send it: few servers read `username*`.
            add("username", name.asQuotedString)
        }
        add("realm", realm.asQuotedString)
        add("nonce", nonce.asQuotedString)
        add("uri", Array(target.utf8).asQuotedString)
        add("response", hash([secret, nonce] + quality + [action]).asQuotedString)
        if let algorithm = challenge.parameters["algorithm"] { add("algorithm", algorithm) }
        if let opaque = challenge.parameters["opaque"] { add("opaque", opaque.asQuotedString) }
        if hasQuality || isSession { add("cnonce", cnonce.asQuotedString) }
        if hasQuality {
            add("nc", serial)
            add("qop", "auth".utf8)
        }
        return Array("Digest ".utf8) + fields.joined(separator: ", ".utf8)
    }

    /// The hash of the parts joined by colons, in hexadecimal. Empty if the library refuses, as FIPS does MD5.
    private func hash(_ parts: [[UInt8]]) -> [UInt8] {
        let input: [UInt8] = Array(parts.joined(separator: ":".utf8))
        return Array((Self.hashes[strength].function.digest(of: input) ?? []).hexDigits.utf8)
    }
}
