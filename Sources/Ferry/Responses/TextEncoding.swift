import FerryCore
import FoundationEssentials
import Glibc

/// A character encoding, found by its label as the WHATWG Encoding standard reads it.
enum TextEncoding {
    case utf8
    /// Apart from iconv, which refuses five bytes that the web reads as controls.
    case windows1252
    case other(Converter)

    /// Where a text stops being valid.
    struct InvalidText: Error {
        let offset: Int
    }

    /// - Parameter label: In lower case.
    init?(label: String) {
        switch label {
        case "utf-8", "utf8", "unicode-1-1-utf-8": self = .utf8
        case "windows-1252", "cp1252", "x-cp1252", "iso-8859-1", "iso8859-1", "iso88591", "iso_8859-1",
            "iso_8859-1:1987", "iso-ir-100", "latin1", "latin-1", "l1", "csisolatin1", "cp819", "ibm819", "us-ascii",
            "ascii", "ansi_x3.4-1968":
            self = .windows1252
        default:
            guard let converter = Converter(from: Self.systemName(for: label)) else { return nil }
            self = .other(converter)
        }
    }

    func decode(_ data: Data) throws(InvalidText) -> String {
        switch self {
        case .utf8:
            let text: String? = data.withUnsafeBytes {
                String(validating: $0.bindMemory(to: UInt8.self), as: UTF8.self)
            }
            guard let text else { throw InvalidText(offset: Self.lengthOfValidUTF8(in: data)) }
            return text
        case .windows1252:
            let units: [UInt16] = data.map { $0 & 0xE0 == 0x80 ? Self.windowsExtras[Int($0 & 0x1F)] : UInt16($0) }
            return String(decoding: units, as: UTF16.self)
        case .other(let converter):
            return try converter.convert(data)
        }
    }

    /// What windows-1252 has at 0x80 to 0x9F.
    private static let windowsExtras: [UInt16] = Array(
        "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".utf16)

    /// On the web, these labels stand for a superset of what they name, or are unknown to iconv.
    private static func systemName(for label: String) -> String {
        switch label {
        case "utf-16", "ucs-2", "unicode": "UTF-16LE"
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

    private static func lengthOfValidUTF8(in data: Data) -> Int {
        var parser: UTF8.ForwardParser = UTF8.ForwardParser()
        var bytes: Data.Iterator = data.makeIterator()
        var length: Int = 0
        while case .valid(let scalar) = parser.parseScalar(from: &bytes) { length += scalar.count }
        return length
    }
}

extension TextEncoding {
    /// The C library's conversion from one encoding to UTF-8.
    final class Converter {
        private let descriptor: iconv_t

        init?(from name: String) {
            // iconv reads an empty name as the locale's, drops odd characters and takes options after a slash.
            let isPlain: Bool = name.utf8.allSatisfy { $0.isLetter || $0.isDigit || "-_.:".utf8.contains($0) }
            guard isPlain, (1...40).contains(name.utf8.count), let descriptor = iconv_open("UTF-8", name),
                Int(bitPattern: descriptor) != -1
            else { return nil }
            self.descriptor = descriptor
        }

        deinit { iconv_close(descriptor) }

        func convert(_ data: Data) throws(InvalidText) -> String {
            var text: [UInt8] = []
            var unread: Int = data.count
            let isValid: Bool = data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                var source: UnsafeMutablePointer<CChar>? = UnsafeMutablePointer(
                    mutating: bytes.baseAddress?.assumingMemoryBound(to: CChar.self))
                // The second call brings out a letter that was held back in case an accent followed.
                return pump(&source, &unread, into: &text) && pump(nil, nil, into: &text)
            }
            guard isValid else { throw InvalidText(offset: data.count - unread) }
            return String(decoding: text, as: UTF8.self)
        }

        private func pump(
            _ source: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?, _ unread: UnsafeMutablePointer<Int>?,
            into text: inout [UInt8]
        ) -> Bool {
            let buffer: UnsafeMutableBufferPointer<CChar> = .allocate(capacity: 64 << 10)
            defer { buffer.deallocate() }
            while true {
                var (target, room): (UnsafeMutablePointer<CChar>?, Int) = (buffer.baseAddress, buffer.count)
                let failure: Int32 = iconv(descriptor, source, unread, &target, &room) == -1 ? errno : 0
                text.append(contentsOf: UnsafeRawBufferPointer(buffer).head(buffer.count - room))
                if failure != E2BIG { return failure == 0 }
            }
        }
    }
}
