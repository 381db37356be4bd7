import FerryPlatform

/// The SHA-256 of a public key that a server's chain must contain, written `sha256//BASE64` as in curl.
public struct FerryPublicKeyPin: Hashable, Sendable, CustomStringConvertible {
    /// The hash of the key's `SubjectPublicKeyInfo`.
    public let sha256: Data

    /// Whether the pin can match an issuer in the verified chain as well as the leaf certificate.
    public var matchesIssuers: Bool = true

    package init(sha256: Data) { self.sha256 = sha256 }

    /// Reads `sha256//BASE64`.
    ///
    /// - Throws: `invalidConfiguration`.
    public init(_ text: String) throws {
        // Base64 may itself start with a slash, so the hash is found from the end. Android writes one slash.
        let (prefix, hash): (Substring, Substring) = (text.dropLast(44), text.suffix(44))
        guard prefix == "sha256//" || prefix == "sha256/", let sha256 = Data(base64Encoded: String(hash)),
            sha256.count == 32
        else {
            throw FerryError(
                .invalidConfiguration, "The pin \(text.quoted) must be sha256// followed by 44 Base64 characters")
        }
        self.init(sha256: sha256)
    }

    /// The pin as `sha256//BASE64`.
    public var description: String { "sha256//" + sha256.base64EncodedString() }
}

extension FerryError.Code {
    /// No key in the server's chain matches the host's pins.
    public static let pinMismatch = Self(rawValue: "pinMismatch")
}
