import Ferry
import FoundationEssentials

/// Where to send one browser's pushes, and the keys to encrypt them with.
///
/// Its `Codable` form matches the browser's `PushSubscription.toJSON()`. The endpoint's path and ``auth`` are secrets,
/// so descriptions and errors show only the endpoint's origin.
public struct FerryWebPushSubscription: Hashable, Sendable {
    /// The length of the longest endpoint that is accepted: 2,048 bytes.
    public static let maximumEndpointBytes: Int = 2048

    private static let authSecretBytes: Int = 16
    /// Longer text cannot be either key, and is refused without being decoded.
    private static let maximumKeyCharacters: Int = 88

    /// The URL at the browser's push service. It identifies the subscription.
    public let endpoint: URL
    /// When the subscription expires, if the browser said. The provider does not read it.
    public let expirationTime: Date?

    /// The endpoint's scheme, host and port in canonical form, which is the audience of its tokens.
    let origin: URL
    let publicKey: P256Point
    let authSecret: [UInt8]

    /// Makes a subscription from the values that a browser gave. The keys are in base64url or base64.
    ///
    /// The provider checks the endpoint against its address policy later, when it connects.
    ///
    /// - Throws: `invalidSubscription` if the endpoint is not an `https` URL, has a user or password, or is longer
    ///   than ``maximumEndpointBytes``; if `p256dh` is not an uncompressed point on P-256; or if `auth` is not 16
    ///   bytes.
    public init(endpoint: URL, p256dh: String, auth: String, expirationTime: Date? = nil) throws {
        origin = try Self.origin(of: endpoint)
        guard let publicKey = Self.decode(p256dh).flatMap({ P256Point($0) }) else {
            throw FerryError(
                .invalidSubscription, "The subscription's p256dh is not an uncompressed point on P-256 in base64url")
        }
        guard let authSecret = Self.decode(auth), authSecret.count == Self.authSecretBytes else {
            throw FerryError(.invalidSubscription, "The subscription's auth is not 16 bytes in base64url")
        }
        self.endpoint = endpoint.absoluteURL
        self.expirationTime = expirationTime
        self.publicKey = publicKey
        self.authSecret = authSecret
    }

    /// The browser's public key, in base64url without padding.
    public var p256dh: String { publicKey.base64URL }

    /// The browser's authentication secret, in base64url without padding.
    public var auth: String { Data(authSecret).base64URL }

    private static func decode(_ key: String) -> [UInt8]? {
        key.utf8.count <= maximumKeyCharacters ? Data(base64URL: key).map { Array($0) } : nil
    }

    private static func origin(of endpoint: URL) throws -> URL {
        let text: String.UTF8View = endpoint.absoluteString.utf8
        guard text.count <= maximumEndpointBytes else {
            throw FerryError(
                .invalidSubscription, "The subscription's endpoint is longer than \(maximumEndpointBytes) bytes")
        }
        guard let target = try? RequestTarget(url: endpoint), target.origin.scheme == "https",
            let origin = URL(string: target.origin.description)
        else { throw FerryError(.invalidSubscription, "The subscription's endpoint is not a valid https URL") }
        let authority = text.dropFirst("https://".utf8.count).prefix { !"/?#".utf8.contains($0) }
        guard !authority.contains(UInt8(ascii: "@")) else {
            throw FerryError(.invalidSubscription, "The subscription's endpoint has a user or a password")
        }
        return origin
    }
}

extension FerryWebPushSubscription: Codable {
    private struct Keys: Codable {
        let p256dh: String
        let auth: String
    }

    private enum CodingKeys: CodingKey { case endpoint, expirationTime, keys }

    /// Decodes what `PushSubscription.toJSON()` gives, with the checks of the other initializer.
    ///
    /// - Throws: `DecodingError`. If a check fails, its `underlyingError` is the `invalidSubscription`.
    public init(from decoder: any Decoder) throws {
        let object: KeyedDecodingContainer<CodingKeys> = try decoder.container(keyedBy: CodingKeys.self)
        let text: String = try object.decode(String.self, forKey: .endpoint)
        let keys: Keys = try object.decode(Keys.self, forKey: .keys)
        let milliseconds: Double? = try object.decodeIfPresent(Double.self, forKey: .expirationTime)
        do {
            guard text.utf8.count <= Self.maximumEndpointBytes, let endpoint = URL(string: text) else {
                throw FerryError(
                    .invalidSubscription,
                    "The subscription's endpoint is not a URL of at most \(Self.maximumEndpointBytes) bytes")
            }
            try self.init(
                endpoint: endpoint, p256dh: keys.p256dh, auth: keys.auth,
                expirationTime: milliseconds.map { Date(timeIntervalSince1970: $0 / 1000) })
        } catch let error as FerryError {
            throw DecodingError.dataCorrupted(
                .init(codingPath: decoder.codingPath, debugDescription: error.message, underlyingError: error))
        }
    }

    /// Encodes it as the browser does, secrets included, with the time in milliseconds since 1970 or null.
    public func encode(to encoder: any Encoder) throws {
        var object: KeyedEncodingContainer<CodingKeys> = encoder.container(keyedBy: CodingKeys.self)
        try object.encode(endpoint.absoluteString, forKey: .endpoint)
        try object.encode(expirationTime.map { ($0.timeIntervalSince1970 * 1000).rounded() }, forKey: .expirationTime)
        try object.encode(Keys(p256dh: p256dh, auth: auth), forKey: .keys)
    }
}

extension FerryWebPushSubscription: CustomStringConvertible, CustomReflectable {
    /// Names the push service, as in "subscription at https://push.example.net".
    public var description: String { "subscription at \(origin.absoluteString)" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
