internal import CFerrySodium
import FerryCore

/// How expensive it is to try one password.
package enum PasswordCost: String, CaseIterable, Sendable {
    /// Argon2id with 64 MiB and two passes.
    case normal
    /// The least that Argon2id allows, which protects nothing. For tests.
    case low
}

/// The cryptography, all of it libsodium's.
enum Sodium {
    static func start() throws(FerryError) {
        guard sodium_init() >= 0 else { throw FerryError(.systemLimitReached, "Cannot start libsodium") }
    }

    /// An Argon2id hash that carries its own salt and cost. Blocks.
    static func hash(password: String, cost: PasswordCost) throws -> String {
        let (passes, memory): (Int, Int) =
            cost == .low
            ? (crypto_pwhash_argon2id_opslimit_min(), crypto_pwhash_argon2id_memlimit_min())
            : (crypto_pwhash_argon2id_opslimit_interactive(), crypto_pwhash_argon2id_memlimit_interactive())
        var hash: [CChar] = Array(repeating: 0, count: crypto_pwhash_argon2id_strbytes())
        guard crypto_pwhash_argon2id_str(&hash, password, UInt64(password.utf8.count), UInt64(passes), memory) == 0
        else { throw FerryError(.systemLimitReached, "There is not enough memory to hash a password") }
        return String(decoding: hash.prefix { $0 != 0 }.map { UInt8(truncatingIfNeeded: $0) }, as: UTF8.self)
    }

    /// Blocks. Hashes and compares directly, since libsodium's verifier reports running out of memory as a wrong
    /// password.
    static func verify(password: String, against hash: String) throws -> Bool {
        // $argon2id$v=19$m=KIBIBYTES,t=PASSES,p=1$SALT$DIGEST
        let parts: [Substring] = hash.split { $0 == "$" || $0 == "," }
        guard parts.count == 7, parts[0] == "argon2id", parts[1] == "v=19", parts[4] == "p=1",
            let kibibytes = UInt32(parts[2].dropFirst(2)), let passes = UInt64(parts[3].dropFirst(2)),
            let salt = bytes(base64: parts[5], count: crypto_pwhash_argon2id_saltbytes()),
            let expected = bytes(base64: parts[6], count: 32)
        else { return false }
        var digest: [UInt8] = Array(repeating: 0, count: expected.count)
        let status: Int32 = crypto_pwhash_argon2id(
            &digest, UInt64(expected.count), password, UInt64(password.utf8.count), salt, passes, Int(kibibytes) << 10,
            crypto_pwhash_argon2id_alg_argon2id13())
        guard status == 0 else {
            throw FerryError(.systemLimitReached, "There is not enough memory to hash a password")
        }
        return sodium_memcmp(digest, expected, expected.count) == 0
    }

    static func randomBytes(_ count: Int) -> [UInt8] {
        var bytes: [UInt8] = Array(repeating: 0, count: count)
        randombytes_buf(&bytes, count)
        return bytes
    }

    /// A secret of 256 bits, in hexadecimal.
    static func newToken() -> String { hexadecimal(randomBytes(32)) }

    /// A secret of 128 bits, in hexadecimal, which is short enough to paste.
    static func newCode() -> String { hexadecimal(randomBytes(16)) }

    /// A token is random, so a quick hash hides it as well as a slow one would.
    static func hash(token: String) -> String { hash(Array(token.utf8)) }

    /// BLAKE2b, in hexadecimal.
    static func hash(_ bytes: [UInt8]) -> String {
        var hash: [UInt8] = Array(repeating: 0, count: 32)
        _ = crypto_generichash(&hash, 32, bytes, UInt64(bytes.count), nil, 0)
        return hexadecimal(hash)
    }

    /// Nil unless it is exactly `count` bytes, without padding.
    private static func bytes(base64 text: Substring, count: Int) -> [UInt8]? {
        var (bytes, length): ([UInt8], Int) = (Array(repeating: 0, count: count), 0)
        let status: Int32 = sodium_base642bin(
            &bytes, count, String(text), text.utf8.count, nil, &length, nil, sodium_base64_VARIANT_ORIGINAL_NO_PADDING)
        return status == 0 && length == count ? bytes : nil
    }

    static func hexadecimal(_ bytes: [UInt8]) -> String {
        String(unsafeUninitializedCapacity: 2 * bytes.count + 1) { text in
            text.withMemoryRebound(to: CChar.self) { text in
                if let start = text.baseAddress { sodium_bin2hex(start, text.count, bytes, bytes.count) }
            }
            return 2 * bytes.count
        }
    }
}

/// Makes fingerprints of secrets, using a random key that exists only in this process.
struct Fingerprinter {
    /// A 128-bit SipHash. Collisions cannot be found without the key.
    struct Fingerprint: Hashable, Sendable {
        var halves: SIMD2<UInt64> = .zero
    }

    private let key: [UInt8] = Sodium.randomBytes(crypto_shorthash_siphashx24_keybytes())

    func fingerprint(of bytes: [UInt8]) -> Fingerprint {
        var fingerprint = Fingerprint()
        withUnsafeMutablePointer(to: &fingerprint.halves) {
            $0.withMemoryRebound(to: UInt8.self, capacity: 16) {
                _ = crypto_shorthash_siphashx24($0, bytes, UInt64(bytes.count), key)
            }
        }
        return fingerprint
    }
}
