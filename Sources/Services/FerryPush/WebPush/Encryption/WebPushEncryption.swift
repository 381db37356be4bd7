internal import CFerryOpenSSL
import Ferry
import FerrySockets
import FoundationEssentials

/// Encrypts a payload for one browser (RFC 8291), as a single record of the `aes128gcm` coding (RFC 8188).
enum WebPushEncryption {
    private static let saltBytes: Int = 16
    private static let tagBytes: Int = 16
    /// 4,096 in network byte order. RFC 8291 4 requires more than the length of the record, which is at most 4,010.
    private static let recordSize: [UInt8] = [0, 0, 0x10, 0]
    private static let lastRecordDelimiter: UInt8 = 2

    /// Returns a request's body, made with a new key pair and a new salt.
    static func encrypt(_ payload: Data, for subscription: FerryWebPushSubscription) throws -> Data {
        defer { ERR_clear_error() }
        var salt: [UInt8] = Array(repeating: 0, count: saltBytes)
        guard let key = KeyHandle.makeP256(), RAND_bytes(&salt, Int32(saltBytes)) == 1 else {
            throw FerryError.libcrypto(couldNot: "make a key and a salt")
        }
        return try encrypt(payload, for: subscription, key: key, salt: salt)
    }

    /// Follows RFC 8291 3.4. Using a key and a salt for a second payload would reveal both payloads.
    static func encrypt(_ payload: Data, for subscription: FerryWebPushSubscription, key: KeyHandle, salt: [UInt8])
        throws -> Data
    {
        defer { ERR_clear_error() }
        let sender: [UInt8] = try P256Point(of: key).bytes
        let material: [UInt8] = try hkdf(
            subscription.publicKey.sharedSecret(with: key), salt: subscription.authSecret,
            info: Array("WebPush: info\0".utf8) + subscription.publicKey.bytes + sender, count: 32)
        let record: [UInt8] = try seal(
            Array(payload) + [lastRecordDelimiter],
            key: hkdf(material, salt: salt, info: Array("Content-Encoding: aes128gcm\0".utf8), count: 16),
            nonce: hkdf(material, salt: salt, info: Array("Content-Encoding: nonce\0".utf8), count: 12))
        return Data([salt, recordSize, [UInt8(sender.count)], sender, record].joined())
    }

    /// HKDF with SHA-256 (RFC 5869).
    private static func hkdf(_ material: [UInt8], salt: [UInt8], info: [UInt8], count: Int) throws -> [UInt8] {
        let context: OpaquePointer? = EVP_PKEY_CTX_new_from_name(nil, "HKDF", nil)
        defer { EVP_PKEY_CTX_free(context) }
        var output: [UInt8] = Array(repeating: 0, count: count)
        var length: Int = count
        guard context != nil, EVP_PKEY_derive_init(context) == 1,
            EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) == 1,
            EVP_PKEY_CTX_set1_hkdf_key(context, material, Int32(material.count)) == 1,
            EVP_PKEY_CTX_set1_hkdf_salt(context, salt, Int32(salt.count)) == 1,
            EVP_PKEY_CTX_add1_hkdf_info(context, info, Int32(info.count)) == 1,
            EVP_PKEY_derive(context, &output, &length) == 1, length == count
        else { throw FerryError.libcrypto(couldNot: "derive a key by HKDF") }
        return output
    }

    /// Returns the AES-128-GCM ciphertext, followed by its tag.
    private static func seal(_ plaintext: [UInt8], key: [UInt8], nonce: [UInt8]) throws -> [UInt8] {
        let context: OpaquePointer? = EVP_CIPHER_CTX_new()
        defer { EVP_CIPHER_CTX_free(context) }
        var ciphertext: [UInt8] = Array(repeating: 0, count: plaintext.count)
        var tag: [UInt8] = Array(repeating: 0, count: tagBytes)
        var count: Int32 = 0
        // GCM buffers nothing, so the final step writes no bytes to its output.
        guard context != nil, EVP_EncryptInit_ex(context, EVP_aes_128_gcm(), nil, key, nonce) == 1,
            EVP_EncryptUpdate(context, &ciphertext, &count, plaintext, Int32(plaintext.count)) == 1,
            count == plaintext.count, EVP_EncryptFinal_ex(context, &tag, &count) == 1,
            EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, Int32(tagBytes), &tag) == 1
        else { throw FerryError.libcrypto(couldNot: "encrypt with AES-128-GCM") }
        return ciphertext + tag
    }
}
