import FerryCore

/// The last line of an FTP server's reply (RFC 959 4.2).
struct Reply: Sendable {
    let code: Int64
    let line: String

    /// Nil for any other line.
    init?(_ bytes: UnsafeRawBufferPointer) {
        guard bytes.count > 3, bytes[3] == 0x20, let code = bytes.head(3).decimalValue else { return nil }
        self.code = code
        line = String(decoding: bytes.prefix { $0 != 0x0D && $0 != 0x0A }, as: UTF8.self)
    }

    var isRefusal: Bool { code >= 400 }
}
