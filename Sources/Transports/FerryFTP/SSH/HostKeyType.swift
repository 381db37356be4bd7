internal import CFerryOpenSSL
import FoundationEssentials

/// A family of SSH host keys. A server may have one key of each.
enum HostKeyType: CaseIterable {
    case ed25519, ecdsa, rsa

    /// Keys for a known hosts file, which is the only way to make libcurl ask a server for this type.
    ///
    /// They are never trusted. They must be well formed, or libssh skips them.
    var placeholders: [String] {
        switch self {
        case .ed25519: [Self.entry("ssh-ed25519", [Array(repeating: 1, count: 32)])]
        case .ecdsa:
            [("nistp256", NID_X9_62_prime256v1), ("nistp384", NID_secp384r1), ("nistp521", NID_secp521r1)].map {
                Self.entry("ecdsa-sha2-\($0)", [Array($0.utf8), Self.generator(ofCurve: $1)])
            }
        case .rsa: [Self.entry("ssh-rsa", [[1, 0, 1], [0] + Array(repeating: 0xFF, count: 256)])]
        }
    }

    private static func entry(_ type: String, _ fields: [[UInt8]]) -> String {
        var key = Data()
        for field in [Array(type.utf8)] + fields {
            withUnsafeBytes(of: UInt32(field.count).bigEndian) { key.append(contentsOf: $0) }
            key.append(contentsOf: field)
        }
        return "\(type) \(key.base64EncodedString())"
    }

    private static func generator(ofCurve curve: Int32) -> [UInt8] {
        guard let group = EC_GROUP_new_by_curve_name(curve) else { return [] }
        defer { EC_GROUP_free(group) }
        let capacity: Int = 256
        var point = [UInt8](repeating: 0, count: capacity)
        let count: Int = EC_POINT_point2oct(
            group, EC_GROUP_get0_generator(group), POINT_CONVERSION_UNCOMPRESSED, &point, capacity, nil)
        return Array(point.prefix(count))
    }
}
