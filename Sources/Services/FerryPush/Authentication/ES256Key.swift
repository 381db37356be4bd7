internal import CFerryOpenSSL
import Ferry
import FerrySockets
import FoundationEssentials

/// A P-256 key that makes and checks the signatures of RFC 7518 3.4: R and S, of 32 bytes each.
package struct ES256Key: Sendable {
    private static let half: Int32 = 32

    let key: KeyHandle

    /// Makes a new key.
    init() throws {
        guard let key = KeyHandle.makeP256() else { throw FerryError.libcrypto(couldNot: "make a P-256 key") }
        self.key = key
    }

    /// Reads a private key in PEM or DER form.
    ///
    /// - Parameter advice: Ends an error's message by saying which key is needed.
    init(file: Data, advice: String) throws {
        guard let key = KeyHandle.reading(file) else {
            throw FerryError(.invalidPushKey, "The key \(Self.fault(in: file)); \(advice)")
        }
        var curve: [CChar] = Array(repeating: 0, count: 64)
        defer { ERR_clear_error() }
        guard EVP_PKEY_get_group_name(key.pointer, &curve, curve.count, nil) == 1,
            OBJ_sn2nid(curve) == NID_X9_62_prime256v1
        else { throw FerryError(.invalidPushKey, "The key is not on the curve P-256; \(advice)") }
        self.key = key
    }

    /// Makes a signed JWT (RFC 7519) from the JSON of its header and its claims.
    func token(header: String, claims: Data) throws -> String {
        let message: String = "\(Data(header.utf8).base64URL).\(claims.base64URL)"
        return "\(message).\(try sign(message).base64URL)"
    }

    func sign(_ message: String) throws -> Data {
        let (context, bytes): (OpaquePointer?, [UInt8]) = (EVP_MD_CTX_new(), Array(message.utf8))
        defer { EVP_MD_CTX_free(context) }
        var der: [UInt8] = Array(repeating: 0, count: 80)
        var count: Int = der.count
        guard EVP_DigestSignInit(context, nil, EVP_sha256(), nil, key.pointer) == 1,
            EVP_DigestSign(context, &der, &count, bytes, bytes.count) == 1,
            let pair = der.withUnsafeBufferPointer({ buffer in
                var cursor: UnsafePointer<UInt8>? = buffer.baseAddress
                return d2i_ECDSA_SIG(nil, &cursor, count)
            })
        else {
            ERR_clear_error()
            throw FerryError(.invalidPushKey, "The key cannot sign")
        }
        defer { ECDSA_SIG_free(pair) }
        // DER drops leading zeros, which one signature in 128 has.
        return [ECDSA_SIG_get0_r(pair), ECDSA_SIG_get0_s(pair)].reduce(into: Data()) { signature, number in
            var padded: [UInt8] = Array(repeating: 0, count: Int(Self.half))
            BN_bn2binpad(number, &padded, Self.half)
            signature.append(contentsOf: padded)
        }
    }

    package func isValid(_ signature: Data, for message: String) -> Bool {
        guard signature.count == 2 * Int(Self.half), let pair = ECDSA_SIG_new() else { return false }
        let (context, bytes): (OpaquePointer?, [UInt8]) = (EVP_MD_CTX_new(), Array(message.utf8))
        var der: UnsafeMutablePointer<UInt8>?
        defer {
            CRYPTO_free(der, nil, 0)
            ECDSA_SIG_free(pair)
            EVP_MD_CTX_free(context)
            ERR_clear_error()
        }
        let (r, s): ([UInt8], [UInt8]) = (
            Array(signature.prefix(Int(Self.half))), Array(signature.suffix(Int(Self.half)))
        )
        guard ECDSA_SIG_set0(pair, BN_bin2bn(r, Self.half, nil), BN_bin2bn(s, Self.half, nil)) == 1 else {
            return false
        }
        let count: Int32 = i2d_ECDSA_SIG(pair, &der)
        return count > 0 && EVP_DigestVerifyInit(context, nil, EVP_sha256(), nil, key.pointer) == 1
            && EVP_DigestVerify(context, der, Int(count), bytes, bytes.count) == 1
    }

    private static func fault(in file: Data) -> String {
        let text = String(decoding: file.filter { $0 != 0 }, as: UTF8.self)
        if text.allSatisfy(\.isWhitespace) { return "is empty" }
        if text.contains("ENCRYPTED") { return "is encrypted" }
        if text.contains("PRIVATE KEY") { return "is damaged or cut short" }
        if text.contains("PUBLIC KEY") { return "is a public key" }
        return text.contains("CERTIFICATE") ? "is a certificate" : "is not a private key in PEM or DER form"
    }
}
