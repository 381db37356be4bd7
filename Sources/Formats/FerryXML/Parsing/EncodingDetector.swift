internal import CFerryLibXML2
import FerryBytes

/// Finds a document's encoding: by byte order mark, HTTP charset, XML declaration, then UTF-8 (RFC 7303 3.2).
enum EncodingDetector {
    private static let longestDeclaration: Int = 1024

    /// The encoding that the first four bytes determine: that of a byte order mark, or UTF-16 or UTF-32 as libxml2
    /// recognises them.
    static func unicodeEncoding(of head: [UInt8]) -> String? {
        if let marked = TextDecoder.markedEncoding(of: head) { return marked }
        switch xmlDetectCharEncoding(head, Int32(min(head.count, 4))) {
        case XML_CHAR_ENCODING_UTF16LE: return "UTF-16LE"
        case XML_CHAR_ENCODING_UTF16BE: return "UTF-16BE"
        case XML_CHAR_ENCODING_UCS4LE: return "UTF-32LE"
        case XML_CHAR_ENCODING_UCS4BE: return "UTF-32BE"
        default: return nil
        }
    }

    /// The label in the XML declaration that `head` starts with, else UTF-8. Nil if more bytes are needed.
    static func declaredEncoding(in head: [UInt8], isFinal: Bool) throws(FerryXMLError) -> String? {
        let opening: String.UTF8View = "<?xml".utf8
        guard head.starts(with: opening) else { return opening.starts(with: head) && !isFinal ? nil : "UTF-8" }
        guard head.count > opening.count || isFinal else { return nil }
        guard head.dropFirst(opening.count).first?.isXMLSpace == true else { return "UTF-8" }
        guard let end = head.prefix(longestDeclaration).firstIndex(of: .greaterThan) else {
            guard head.count < longestDeclaration else {
                throw .limit("The XML declaration is longer than \(longestDeclaration) bytes")
            }
            return isFinal ? "UTF-8" : nil
        }
        let pieces: [ArraySlice<UInt8>] = head[..<end].split { $0.isQuote || $0.isXMLSpace || $0 == UInt8(ascii: "=") }
        let declared: String? = pieces.drop { !$0.elementsEqual("encoding".utf8) }.dropFirst().first.map(
            String.init(utf8:))
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says. .NET often writes such
        // declarations.
        return declared.flatMap { TextDecoder.isWide(label: $0) ? nil : $0 } ?? "UTF-8"
    }

    /// The label for a whole document.
    static func label(of document: UnsafeRawBufferPointer, charset: String?) -> String? {
        let head = Array(document.drop(while: \.isXMLSpace).prefix(longestDeclaration))
        return unicodeEncoding(of: Array(document.prefix(4))) ?? charset
            ?? (try? declaredEncoding(in: head, isFinal: true))
    }
}
