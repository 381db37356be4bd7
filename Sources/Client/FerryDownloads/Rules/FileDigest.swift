import FerryClient
import FerryCore
import FerryPlatform

/// A digest that a file must have.
struct FileDigest: Hashable, Sendable, Codable {
    enum Algorithm: String, Codable, CaseIterable {
        case sha256 = "sha-256"
        case sha512 = "sha-512"

        var size: Int { self == .sha256 ? 32 : 64 }
    }

    let algorithm: Algorithm
    let value: Data

    init?(sha256 text: String) {
        guard text.utf8.count == 64, let bytes = Hex.decode(text.utf8) else { return nil }
        algorithm = .sha256
        value = Data(bytes)
    }

    /// The first `Repr-Digest` with a secure algorithm (RFC 9530 3). Members that cannot be parsed are ignored.
    init?(statedIn headers: FerryHeaders) {
        let members: [[Substring]] = headers.values(for: "repr-digest").flatMap { $0.split(separator: ",") }
            .map { $0.drop(while: \.isWhitespace).split(separator: ":") }
        for algorithm in Algorithm.allCases {
            guard let member = members.last(where: { $0.count > 1 && $0[0].lowercased() == "\(algorithm.rawValue)=" })
            else { continue }
            // Padding is optional in a structured field (RFC 9651 4.2.7).
            let padded: String = member[1] + String(repeating: "=", count: (4 - member[1].utf8.count % 4) % 4)
            guard let value = Data(base64Encoded: padded), value.count == algorithm.size else { continue }
            self.algorithm = algorithm
            self.value = value
            return
        }
        return nil
    }
}
