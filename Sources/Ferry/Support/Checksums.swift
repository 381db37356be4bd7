internal import COpenSSL
internal import CZlib
import FerrySockets

/// Nil only if libcrypto is out of memory or cannot start.
package func sha256(_ bytes: [UInt8]) -> [UInt8]? {
    keepOpenSSLPastExit()
    var digest: [UInt8] = Array(repeating: 0, count: 32)
    return EVP_Digest(bytes, bytes.count, &digest, nil, EVP_sha256(), nil) == 1 ? digest : nil
}

/// The CRC-32 of `bytes`, following on from that of what came before them.
func checksum(of bytes: UnsafeRawBufferPointer, after earlier: UInt32 = 0) -> UInt32 {
    guard let start = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return earlier }
    return UInt32(truncatingIfNeeded: crc32_z(uLong(earlier), start, bytes.count))
}
