internal import CFerryOpenSSL
import FerryCrypto
import FoundationEssentials

/// An `EVP_PKEY`. Unchecked: it is never changed.
package final class KeyHandle: @unchecked Sendable {
    package let pointer: OpaquePointer

    init(owning pointer: OpaquePointer) { self.pointer = pointer }

    deinit { EVP_PKEY_free(pointer) }

    /// Reads an unencrypted private key, as DER or as PEM however it was saved.
    package static func reading(_ data: Data) -> KeyHandle? {
        keepOpenSSLPastExit()
        defer { ERR_clear_error() }
        let key: OpaquePointer? =
            CertificateFile.withSource(data) { d2i_PrivateKey_bio($0, nil) }
            ?? CertificateFile.withSource(CertificateFile.tidiedPEM(data)) {
                PEM_read_bio_PrivateKey($0, nil, { _, _, _, _ in -1 }, nil)
            }
        return key.map(KeyHandle.init)
    }

    package static func makeP256() -> KeyHandle? {
        keepOpenSSLPastExit()
        return ferry_make_p256_key().map(KeyHandle.init)
    }

    /// The private key, as unencrypted PKCS #8.
    package var pem: Data { CertificateFile.written { PEM_write_bio_PrivateKey($0, pointer, nil, nil, 0, nil, nil) } }
}
