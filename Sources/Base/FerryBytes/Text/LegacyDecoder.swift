import FerryPlatform

/// Converts to UTF-8 from an encoding that is named by its label, as the WHATWG Encoding standard reads it.
package final class LegacyDecoder {
    let label: String
    /// Nil for windows-1252, of which iconv refuses five bytes that the web reads as control characters.
    private let descriptor: iconv_t?

    /// What windows-1252 has at 0x80 to 0x9F.
    private static let windowsExtras: [Unicode.Scalar] = Array(
        "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".unicodeScalars)

    /// - Parameter label: In lower case.
    package init?(label: String) {
        self.label = label
        let name: String = Self.systemName(for: label)
        guard name != "CP1252" else {
            descriptor = nil
            return
        }
        // iconv reads an empty name as the locale's, drops odd characters and takes options after a slash.
        let isPlain: Bool = label.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-_.:".contains($0)) }
        guard isPlain, (1...40).contains(label.count), let opened = Self.open(name) ?? Self.open(label) else {
            return nil
        }
        descriptor = opened
    }

    /// Nil for a name that this system's iconv does not know. Apple's and glibc's know different supersets.
    private static func open(_ name: String) -> iconv_t? {
        let opened: iconv_t? = iconv_open("UTF-8", name)
        return Int(bitPattern: opened) == -1 ? nil : opened
    }

    deinit { if let descriptor { iconv_close(descriptor) } }

    /// Converts a whole text. Returns the offset at which it stops being valid, or nil if it is valid throughout.
    package func convertWhole(_ bytes: UnsafeRawBufferPointer, into output: inout [UInt8]) -> Int? {
        let (used, isInvalid): (Int, Bool) = convertUpToFault(bytes, into: &output)
        guard !isInvalid, used == bytes.count else { return used }
        flush(into: &output)
        return nil
    }

    /// Converts a piece, marking what is invalid. Returns how many bytes it used: all but an unfinished character's.
    func convert(_ bytes: UnsafeRawBufferPointer, isLast: Bool, into output: inout [UInt8]) -> Int {
        var start: Int = 0
        while start < bytes.count {
            let rest: UnsafeRawBufferPointer = UnsafeRawBufferPointer(rebasing: bytes[start...])
            let (used, isInvalid): (Int, Bool) = convertUpToFault(rest, into: &output)
            start += used
            guard isInvalid else { break }
            output.append(Transcoder.invalidByte)
            start = min(start + 1, bytes.count)
        }
        if isLast { flush(into: &output) }
        return start
    }

    private func convertUpToFault(_ bytes: UnsafeRawBufferPointer, into output: inout [UInt8])
        -> (used: Int, isInvalid: Bool)
    {
        guard descriptor != nil else {
            for byte in bytes {
                output.append(byte & 0xE0 == 0x80 ? Self.windowsExtras[Int(byte & 0x1F)] : Unicode.Scalar(byte))
            }
            return (bytes.count, false)
        }
        var source: UnsafeMutablePointer<CChar>? = UnsafeMutablePointer(
            mutating: bytes.baseAddress?.assumingMemoryBound(to: CChar.self))
        var unread: Int = bytes.count
        var failure: Int32 = E2BIG
        while failure == E2BIG { failure = step(&source, &unread, into: &output) }
        return (bytes.count - unread, failure != 0 && failure != EINVAL)
    }

    /// Brings out a letter that was held back in case an accent followed.
    private func flush(into output: inout [UInt8]) {
        if descriptor != nil { _ = step(nil, nil, into: &output) }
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
            "latin-1", "l1", "iso_8859-1:1987", "iso-ir-100", "csisolatin1", "cp819", "ibm819", "us-ascii", "ascii",
            "ansi_x3.4-1968":
            "CP1252"
        case "iso-8859-9", "latin5": "CP1254"
        case "iso-8859-11", "tis-620": "CP874"
        case "iso-8859-8-i": "ISO-8859-8"
        case "gb2312", "gbk", "x-gbk", "chinese": "GB18030"
        case "shift_jis", "shift-jis", "sjis", "x-sjis", "ms_kanji": "CP932"
        case "euc-jp", "x-euc-jp": "EUC-JP-MS"
        case "euc-kr", "ks_c_5601-1987", "windows-949", "korean": "CP949"
        case "x-mac-cyrillic": "MACCYRILLIC"
        case "x-mac-roman": "MACINTOSH"
        default: label
        }
    }
}
