internal import COpenSSL
import FoundationEssentials

/// A digest of a file's first bytes, which grows as they come. Unchecked: its owner uses it under a lock.
final class RunningDigest: @unchecked Sendable {
    private let context: OpaquePointer?
    private let size: Int
    private var isSound: Bool
    private(set) var count: Int64 = 0

    init(_ algorithm: FileDigest.Algorithm) {
        (context, size) = (EVP_MD_CTX_new(), algorithm.size)
        isSound =
            context != nil && EVP_DigestInit_ex(context, algorithm == .sha256 ? EVP_sha256() : EVP_sha512(), nil) == 1
    }

    deinit { EVP_MD_CTX_free(context) }

    func add(_ data: Data) {
        isSound = isSound && data.withUnsafeBytes { EVP_DigestUpdate(context, $0.baseAddress, $0.count) } == 1
        count += Int64(data.count)
    }

    /// Call it once. Empty, and so equal to no digest, if libcrypto has failed.
    func finish() -> Data {
        var value: [UInt8] = Array(repeating: 0, count: size)
        return isSound && EVP_DigestFinal_ex(context, &value, nil) == 1 ? Data(value) : Data()
    }
}
