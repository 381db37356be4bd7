import FerryPush
import FoundationEssentials

/// Judges the provider tokens on one connection, as APNs does.
struct ProviderTokenCheck {
    private struct Header: Decodable {
        let alg: String
        let kid: String
    }

    private struct Claims: Decodable {
        let iss: String
        let iat: Int64
    }

    private let key: FerryPushKey
    /// The token in use.
    private var current: (authorization: String, issued: Date)?
    private var previous: String?
    private var mayRenewEarly: Bool = false

    init(key: FerryPushKey) { self.key = key }

    mutating func check(_ authorization: String?, at now: Date) throws(PushRefusal) {
        guard let authorization else { throw PushRefusal(403, "MissingProviderToken") }
        let known: Date? = current?.authorization == authorization ? current?.issued : nil
        let issued: Date = if let known { known } else { try verify(authorization) }
        guard now.timeIntervalSince(issued) <= 3600 else { throw PushRefusal(403, "ExpiredProviderToken") }
        guard known == nil else { return }
        // As when `iat` is in milliseconds.
        guard issued.timeIntervalSince(now) <= 3600 else { throw PushRefusal(403, "InvalidProviderToken") }
        if let current {
            // Requests that were queued before a renewal may still bring the token before this one.
            guard issued >= current.issued, authorization != previous else { return }
            guard mayRenewEarly || now.timeIntervalSince(current.issued) >= 20 * 60 else {
                throw PushRefusal(429, "TooManyProviderTokenUpdates")
            }
        }
        previous = current?.authorization
        current = (authorization, issued)
        mayRenewEarly = false
    }

    /// A token that has been called expired may be renewed at once.
    mutating func allowRenewal() { mayRenewEarly = true }

    /// Returns when it was issued.
    private func verify(_ authorization: String) throws(PushRefusal) -> Date {
        let parts: [Substring] = authorization.dropFirst(7).split(separator: ".", omittingEmptySubsequences: false)
        let decoded: [Data] = parts.compactMap(Self.decoded)
        guard authorization.prefix(7).lowercased() == "bearer ", parts.count == 3, decoded.count == 3,
            let header = try? JSONDecoder().decode(Header.self, from: decoded[0]),
            let claims = try? JSONDecoder().decode(Claims.self, from: decoded[1]),
            (header.alg, header.kid, claims.iss) == ("ES256", key.keyID, key.teamID),
            key.signer.isValid(decoded[2], for: "\(parts[0]).\(parts[1])")
        else { throw PushRefusal(403, "InvalidProviderToken") }
        return Date(timeIntervalSince1970: Double(claims.iat))
    }

    private static func decoded(base64URL text: Substring) -> Data? {
        guard !text.contains(where: "+/=".contains) else { return nil }
        let plain = String(text.map { $0 == "-" ? "+" : $0 == "_" ? "/" : $0 })
        return Data(base64Encoded: plain + String(repeating: "=", count: (4 - plain.count % 4) % 4))
    }
}
