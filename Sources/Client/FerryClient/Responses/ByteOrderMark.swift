/// The mark at the start of a text that says how it is encoded. The raw value is the encoding's name.
enum ByteOrderMark: String, CaseIterable {
    case utf8 = "UTF-8"
    // Before UTF-16, whose little-endian mark is the start of this one.
    case utf32LittleEndian = "UTF-32LE"
    case utf32BigEndian = "UTF-32BE"
    case utf16LittleEndian = "UTF-16LE"
    case utf16BigEndian = "UTF-16BE"

    init?(startOf text: some Collection<UInt8>) {
        guard let first = text.first, first == 0 || first >= 0xEF,
            let mark = Self.allCases.first(where: { text.starts(with: $0.bytes) })
        else { return nil }
        self = mark
    }

    var bytes: [UInt8] {
        switch self {
        case .utf8: [0xEF, 0xBB, 0xBF]
        case .utf32LittleEndian: [0xFF, 0xFE, 0, 0]
        case .utf32BigEndian: [0, 0, 0xFE, 0xFF]
        case .utf16LittleEndian: [0xFF, 0xFE]
        case .utf16BigEndian: [0xFE, 0xFF]
        }
    }
}
