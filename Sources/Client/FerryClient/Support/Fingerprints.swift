import FerryCore
import FerryCrypto
import FerryPlatform

/// 32 hexadecimal digits that stand for `text` without revealing it.
package func fingerprint(of text: String) -> String {
    (Hash.sha256.digest(of: Array(text.utf8)) ?? (0..<16).map { _ in .random(in: .min ... .max) }).prefix(16).hexDigits
}

package func randomFingerprint() -> String {
    let words: (UInt64, UInt64) = (.random(in: .min ... .max), .random(in: .min ... .max))
    return withUnsafeBytes(of: words) { $0.hexDigits }
}

extension URL {
    /// The fingerprint of all that chooses a resource: everything but the password and the fragment.
    package var sourceFingerprint: String {
        let (user, query): (String?, String?) = (user(percentEncoded: true), query(percentEncoded: true))
        return fingerprint(of: "\(absoluteURL.withoutSecrets?.absoluteString ?? "") \(user ?? "") \(query ?? "")")
    }
}
