import FerryCore

/// Quotes text so that a POSIX shell reads it as one word, and a terminal shows it as it is.
enum ShellWord {
    static func quoting(_ bytes: [UInt8]) -> String {
        if !bytes.isEmpty, bytes.allSatisfy({ $0.isLetter || $0.isDigit || "-_./:@".utf8.contains($0) }) {
            return String(decoding: bytes, as: UTF8.self)
        }
        if let text = String(validating: bytes, as: UTF8.self), text.printable.utf8.elementsEqual(bytes) {
            let escaped: [UInt8] = bytes.flatMap { $0 == UInt8(ascii: "'") ? Array(#"'\''"#.utf8) : [$0] }
            return "'\(String(decoding: escaped, as: UTF8.self))'"
        }
        // No quote stands inside, even escaped, so a shell that lacks $'…' still sees one inert word.
        let escaped: [String] = bytes.map { byte in
            if byte == 0x0A { return #"\n"# }
            if (0x20...0x7E).contains(byte), !#"'\!"#.utf8.contains(byte) { return String(Unicode.Scalar(byte)) }
            return "\\" + ("00" + String(byte, radix: 8)).suffix(3)
        }
        return "$'\(escaped.joined())'"
    }
}
