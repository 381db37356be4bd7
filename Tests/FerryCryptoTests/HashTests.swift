import FerryCrypto
import FerryTestSupport
import Foundation
import Testing

@Suite struct HashTests {
    @Test(arguments: [("sha1", Hash.sha1), ("sha256", .sha256), ("sha512", .sha512), ("md5", .md5)])
    func aDigestIsThatOfCoreutils(name: String, hash: Hash) async throws {
        for count in [0, 1, 64, 100_000] {
            let bytes = (0..<count).map { UInt8(truncatingIfNeeded: $0 &* 31) }
            let line = try await ChildProcess.run("\(name)sum", input: Data(bytes)).checked().output
            let digest = try #require(hash.digest(of: bytes))
            #expect(line == digest.map { String(format: "%02x", $0) }.joined() + "  -\n")
        }
    }
}
