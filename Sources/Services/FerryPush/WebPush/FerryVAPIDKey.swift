internal import CFerryOpenSSL
import Ferry
import FerrySockets
import FoundationEssentials

/// The P-256 key by which push services know your server (VAPID, RFC 8292).
///
/// Generate one key and store its ``pem``. A browser subscribes with the ``publicKey``, and its push service then
/// refuses pushes signed by any other key. If you lose the key, every browser must subscribe again.
public struct FerryVAPIDKey: Sendable {
    private static let advice: String = "Web Push needs an unencrypted P-256 private key"

    /// The public key in base64url, which a page passes to `pushManager.subscribe` as `applicationServerKey`.
    public let publicKey: String

    let signer: ES256Key

    /// Makes a new key.
    ///
    /// - Throws: `cryptographyFailed`.
    public init() throws { try self.init(ES256Key()) }

    /// Reads an unencrypted private key in PKCS #8 or SEC 1 form, as PEM or DER.
    ///
    /// - Throws: `invalidPushKey`.
    public init(pem: Data) throws { try self.init(ES256Key(file: pem, advice: Self.advice)) }

    /// Reads the 32 bytes of a private key in base64url, the form in which other Web Push libraries print one.
    ///
    /// - Throws: `invalidPushKey`.
    public init(privateKey: String) throws {
        guard let scalar = Data(base64URL: privateKey), scalar.count == 32 else {
            throw FerryError(.invalidPushKey, "The private key is not 32 bytes in base64url")
        }
        // These bytes make an ECPrivateKey on P-256 in DER, from which libcrypto computes the public key.
        let opening: [UInt8] = [0x30, 0x31, 0x02, 0x01, 0x01, 0x04, 0x20]
        let curve: [UInt8] = [0xA0, 0x0A, 0x06, 0x08, 0x2A, 0x86, 0x48, 0xCE, 0x3D, 0x03, 0x01, 0x07]
        try self.init(pem: Data(opening) + scalar + Data(curve))
    }

    private init(_ signer: ES256Key) throws {
        let context: OpaquePointer? = EVP_PKEY_CTX_new(signer.key.pointer, nil)
        defer {
            EVP_PKEY_CTX_free(context)
            ERR_clear_error()
        }
        // A key whose halves do not match would sign without complaint, and every push would be refused.
        guard context != nil, EVP_PKEY_check(context) == 1 else {
            throw FerryError(.invalidPushKey, "The key is damaged; \(Self.advice)")
        }
        self.signer = signer
        publicKey = try P256Point(of: signer.key).base64URL
    }

    /// The private key as unencrypted PKCS #8. Keep it secret.
    public var pem: Data { signer.key.pem }
}

extension FerryVAPIDKey: CustomStringConvertible, CustomReflectable {
    /// Names the public key.
    public var description: String { "VAPID key \(publicKey)" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
