import FerryClient
import FerryCrypto
import FerryPlatform

/// A digest of a file's first bytes, which grows as they come. Unchecked: its owner uses it under a lock.
final class RunningDigest: @unchecked Sendable {
    private let context: HashContext?
    private(set) var count: Int64 = 0

    init(_ algorithm: FileDigest.Algorithm) { context = HashContext(algorithm == .sha256 ? .sha256 : .sha512) }

    func add(_ data: Data) {
        data.withUnsafeBytes { context?.update(with: $0) }
        count += Int64(data.count)
    }

    /// Call it once. Empty, and so equal to no digest, if the library has failed.
    func finish() -> Data { Data(context?.finish() ?? []) }
}
