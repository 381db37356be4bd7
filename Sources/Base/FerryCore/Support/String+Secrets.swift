extension String {
    /// Some services take a token as a WebSocket subprotocol, since a browser can set no other field.
    private static let secretFragments: [[UInt8]] = [
        "authorization", "cookie", "token", "secret", "passw", "passphrase", "passcode", "credential", "session",
        "sessid", "signature", "apikey", "accesskey", "privatekey", "assertion", "verifier", "csrf", "xsrf",
        "websocketprotocol",
    ].map { (fragment: String) in Array(fragment.utf8) }

    /// Too short to look for inside other words, such as "author" and "keyword".
    private static let secretWords: Set<String> = [
        "auth", "authentication", "bearer", "key", "sig", "hmac", "pass", "pwd", "pw", "pin", "otp", "jwt", "sid",
        "cvv", "cvc", "ticket",
    ]

    /// Whether a header field, parameter or JSON member of this name may hold a secret. Its value then stays out of
    /// logs, and sets users apart in the cache.
    package var namesSecret: Bool {
        var (letters, word): ([UInt8], String) = ([], "")
        var wasLowercase: Bool = false
        for byte in utf8 {
            let isUppercase: Bool = byte != byte.lowercased
            if !byte.isLetter || (isUppercase && wasLowercase) {
                if Self.secretWords.contains(word) { return true }
                word = ""
            }
            if byte.isLetter {
                word.unicodeScalars.append(Unicode.Scalar(byte.lowercased))
                letters.append(byte.lowercased)
            }
            wasLowercase = byte.isLetter && !isUppercase
        }
        if Self.secretWords.contains(word) || letters.elementsEqual("code".utf8) { return true }
        return letters.indices.contains { start in
            Self.secretFragments.contains { $0.first == letters[start] && letters[start...].starts(with: $0) }
        }
    }
}
