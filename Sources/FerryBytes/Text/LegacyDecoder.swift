import Glibc

/// The system's conversion from an encoding other than Unicode's to UTF-8.
final class LegacyDecoder {
    let label: String
    private let descriptor: iconv_t
    private let isWindows1252: Bool

    /// - Parameter label: In lower case.
    init?(label: String) {
        // iconv drops odd characters from a name, and takes options after a slash.
        let isPlain: Bool = label.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-_.:".contains($0)) }
        let name: String = Self.systemName(for: label)
        guard isPlain, label.count <= 40, let descriptor = iconv_open("UTF-8", name), Int(bitPattern: descriptor) != -1
        else { return nil }
        self.label = label
        self.descriptor = descriptor
        self.isWindows1252 = name == "CP1252"
    }

    deinit { iconv_close(descriptor) }

    /// Returns how many bytes it used: all but those of an unfinished character.
    func convert(_ bytes: UnsafeRawBufferPointer, isLast: Bool, into output: inout [UInt8]) -> Int {
        var source: UnsafeMutablePointer<CChar>? = UnsafeMutablePointer(
            mutating: bytes.baseAddress?.assumingMemoryBound(to: CChar.self))
        var unread: Int = bytes.count
        while unread > 0 {
            let failure: Int32 = step(&source, &unread, into: &output)
            if failure == EINVAL { break }
            guard failure != 0, failure != E2BIG, unread > 0 else { continue }
            // The web reads the five bytes that windows-1252 leaves out as control characters.
            let byte: UInt8 = bytes[bytes.count - unread]
            if isWindows1252 { output.append(Unicode.Scalar(byte)) } else { output.append(Transcoder.invalidByte) }
            source = source?.successor()
            unread -= 1
        }
        // Brings out a letter that was held back in case an accent followed.
        if isLast { _ = step(nil, nil, into: &output) }
        return bytes.count - unread
    }

    private func step(
        _ source: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?, _ unread: UnsafeMutablePointer<Int>?,
        into output: inout [UInt8]
    ) -> Int32 {
        withUnsafeTemporaryAllocation(of: CChar.self, capacity: 32 << 10) { buffer in
            var (target, room): (UnsafeMutablePointer<CChar>?, Int) = (buffer.baseAddress, buffer.count)
            let failure: Int32 = iconv(descriptor, source, unread, &target, &room) == -1 ? errno : 0
            output.append(contentsOf: UnsafeRawBufferPointer(start: buffer.baseAddress, count: buffer.count - room))
            return failure
        }
    }

    /// On the web, these labels stand for a superset of what they name, or are unknown to iconv.
    private static func systemName(for label: String) -> String {
        switch label {
        case "windows-1252", "cp1252", "x-cp1252", "iso-8859-1", "iso8859-1", "iso88591", "iso_8859-1", "latin1",
            "latin-1", "l1", "us-ascii", "ascii":
            "CP1252"
        case "iso-8859-9", "latin5": "CP1254"
        case "iso-8859-11", "tis-620": "CP874"
        case "iso-8859-8-i": "ISO-8859-8"
        case "gb2312", "gbk", "x-gbk", "chinese": "GB18030"
        case "shift_jis", "shift-jis", "sjis", "x-sjis", "ms_kanji": "CP932"
        case "euc-jp", "x-euc-jp": "EUC-JP-MS"
        case "euc-kr", "ks_c_5601-1987", "windows-949", "korean": "CP949"
        case "x-mac-cyrillic": "MAC-CYRILLIC"
        case "x-mac-roman": "MACINTOSH"
        default: label
        }
    }
}
