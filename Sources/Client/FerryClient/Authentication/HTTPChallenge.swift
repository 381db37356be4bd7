import FerryCore

/// One challenge of a `WWW-Authenticate` or `Proxy-Authenticate` field (RFC 9110 11.6.1).
struct HTTPChallenge: Equatable, Sendable {
    let method: FerryProtectionSpace.Method
    /// By lower-case name. Bytes, since Digest hashes them as they came, in whatever encoding.
    var parameters: [String: [UInt8]] = [:]

    subscript(name: String) -> String? { parameters[name]?.withUnsafeBytes { String(fieldBytes: $0) } }

    /// Every challenge in the fields called `name`. What cannot be read is passed over.
    static func all(in headers: FerryHeaders, named name: String) -> [HTTPChallenge] {
        var challenges: [HTTPChallenge] = []
        headers.forEachValue(of: name) { value in
            var rest: ArraySlice<UInt8> = value.filter { $0 >= 0x20 && $0 != 0x7F || $0.isSpaceOrTab }[...]
            var startsItem: Bool = true
            while let first = rest.first {
                guard first.isTokenByte else {
                    if first == UInt8(ascii: ",") { startsItem = true }
                    if rest.takeQuotedString() == nil { rest.removeFirst() }
                    continue
                }
                let token: String = String(decoding: rest.prefix(while: \.isTokenByte), as: UTF8.self).lowercased()
                rest = rest.dropFirst(token.utf8.count).drop(while: \.isSpaceOrTab)
                if rest.first == UInt8(ascii: "=") {
                    rest = rest.dropFirst().drop(while: \.isSpaceOrTab)
                    let value: [UInt8] = takeValue(from: &rest)
                    if let last = challenges.indices.last, challenges[last].parameters[token] == nil {
                        challenges[last].parameters[token] = value
                    }
                } else if startsItem {
                    challenges.append(HTTPChallenge(method: FerryProtectionSpace.Method(rawValue: token)))
                }
                startsItem = false
            }
        }
        return challenges
    }

    private static func takeValue(from rest: inout ArraySlice<UInt8>) -> [UInt8] {
        rest.takeQuotedString() ?? Array(rest.take { $0 != UInt8(ascii: ",") && !$0.isSpaceOrTab })
    }
}
