import FerryCore

/// A domain name. It preserves case, and comparisons ignore the case of ASCII letters only (RFC 6762 16).
struct DNSName: Hashable, Sendable, CustomStringConvertible {
    static let local = DNSName(wire: [5] + "local".utf8)

    /// The length-prefixed labels, without the root's terminating zero.
    let wire: [UInt8]
    /// The lowercased wire form. Length bytes are below 65 ("A"), so lowercasing changes only letters.
    private let folded: [UInt8]

    /// The caller has checked the lengths.
    init(wire: [UInt8]) {
        self.wire = wire
        folded = wire.map(\.lowercased)
    }

    /// Nil unless each label has 1 to 63 bytes, and the name at most 255.
    init?(labels: [[UInt8]]) {
        guard labels.allSatisfy({ (1...63).contains($0.count) }) else { return nil }
        self.init(wire: labels.flatMap { [UInt8($0.count)] + $0 })
        guard wire.count <= 255 else { return nil }
    }

    /// Reads labels between dots. The last dot is optional.
    init?(_ text: String) {
        let bytes: ArraySlice<UInt8> = Array(text.utf8).dropLast(text.utf8.last == UInt8(ascii: ".") ? 1 : 0)
        self.init(labels: bytes.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false).map(Array.init))
    }

    var labels: [[UInt8]] {
        var (labels, start): ([[UInt8]], Int) = ([], 0)
        while start < wire.count {
            labels.append(Array(wire[(start + 1)...].prefix(Int(wire[start]))))
            start += 1 + Int(wire[start])
        }
        return labels
    }

    var firstLabel: [UInt8] { Array(wire.dropFirst().prefix(Int(wire.first ?? 0))) }
    var parent: DNSName { DNSName(wire: Array(wire.dropFirst(1 + Int(wire.first ?? 0)))) }

    /// Whether it is looked up by multicast.
    var isLocal: Bool { labels.last?.map(\.lowercased) == Self.local.firstLabel }

    var description: String { labels.map { String(decoding: $0, as: UTF8.self) }.joined(separator: ".") }

    /// The name with `labels` before it, if that is within the limits.
    func prepending(_ labels: String...) -> DNSName? { DNSName(labels: labels.map { Array($0.utf8) } + self.labels) }

    func appending(_ domain: DNSName) -> DNSName? { DNSName(labels: labels + domain.labels) }

    static func == (left: DNSName, right: DNSName) -> Bool { left.folded == right.folded }

    func hash(into hasher: inout Hasher) { folded.withUnsafeBytes { hasher.combine(bytes: $0) } }
}
