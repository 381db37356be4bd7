/// A hash function of the system's cryptography library.
package enum Hash: Sendable {
    case md5, sha1, sha256, sha512
    /// SHA-512/256.
    case truncatedSHA512

    /// The length of a digest, in bytes.
    package var size: Int {
        switch self {
        case .md5: 16
        case .sha1: 20
        case .sha256, .truncatedSHA512: 32
        case .sha512: 64
        }
    }

    /// Nil if the library lacks the function, refuses it as FIPS does MD5, or is out of memory.
    package func digest(of bytes: [UInt8]) -> [UInt8]? {
        let context = HashContext(self)
        bytes.withUnsafeBytes { context?.update(with: $0) }
        return context?.finish()
    }
}
