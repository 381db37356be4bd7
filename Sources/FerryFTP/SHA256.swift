internal import COpenSSL
import FerrySockets

/// Nil only if libcrypto is out of memory or cannot start.
func sha256(_ bytes: [UInt8]) -> [UInt8]? {
    keepOpenSSLPastExit()
    var digest = [UInt8](repeating: 0, count: Int(SHA256_DIGEST_LENGTH))
    return EVP_Digest(bytes, bytes.count, &digest, nil, EVP_sha256(), nil) == 1 ? digest : nil
}
