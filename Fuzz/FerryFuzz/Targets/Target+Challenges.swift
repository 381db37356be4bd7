import Ferry

@testable import FerryClient
@testable import FerryCore

extension Target {
    static let challenges: Target = Target(
        name: "challenges",
        texts: [
            #"Digest realm="a \"b\"", nonce="n", qop="auth,auth-int", algorithm=SHA-256-sess, opaque=o, userhash=true"#,
            "Negotiate abc==, Basic realm=\"x\", charset=UTF-8\nBearer error=\"invalid_token\", Digest nonce=1, stale=true",
        ],
        words: "Digest Basic Bearer realm= nonce= qop= auth algorithm= MD5 SHA-512-256 -sess opaque= userhash= \\\""
    ) { input in
        for challenge in challenges(in: input.lines) {
            guard let digest = DigestChallenge(challenge) else { continue }
            let answer: [UInt8] = digest.authorization(
                user: "u", password: "p", method: .get, target: "/", count: 1, clientNonce: "c")
            expectEqual(answer, answer.fieldValue, "a challenge cannot add a field to its answer")
            // An answer has the syntax of a challenge.
            let read: [HTTPChallenge] = challenges(in: [answer])
            expectEqual(read.count, 1, "a challenge cannot add a scheme to its answer")
            expectEqual(read[0].parameters["uri"], "/".bytes, "a challenge cannot change the answer's own parameters")
            for name in ["nonce", "opaque"] {
                expectEqual(read[0].parameters[name], challenge.parameters[name], "\(name) goes back as it came")
            }
        }
    }

    private static func challenges(in fields: [[UInt8]]) -> [HTTPChallenge] {
        HTTPChallenge.all(in: FerryHeaders(naming: ["www-authenticate"], values: fields), named: "www-authenticate")
    }
}
