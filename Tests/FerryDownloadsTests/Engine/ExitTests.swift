import CFerryOpenSSL
import Ferry
import Foundation
import Testing

@Suite struct DownloadExitTests {
    /// The loop's thread may be in a handshake when the process exits.
    @Test func openSSLOutlastsExitThoughADigestWasItsFirstUse() async {
        await #expect(processExitsWith: .success) {
            // Registered first and so run last. Once OpenSSL has been torn down, it refuses to start.
            atexit { if OPENSSL_init_crypto(0, nil) != 1 { _exit(1) } }
            _ = try await FerryResumeData.find(at: URL(filePath: "/nonexistent/file"))
        }
    }
}
