/// What a server printed ahead of a feed, such as PHP's warnings or a second byte order mark.
enum Preamble {
    private static let longest: Int = 16 << 10
    private static let declaration: String = "<?xml "
    /// Other markup could be part of an error page, and must not be mistaken for the document.
    private static let documentStarts: [String] =
        [declaration, "<!DOCTYPE rss"]
        + ["<rss", "<feed", "<rdf:RDF"].flatMap { name in [" ", "\t", "\r", "\n", ">"].map { name + $0 } }
    /// PHP starts each warning with this, which cannot be a root element that is followed by more.
    private static let lineBreaks: [String] = ["<br />", "<br/>"]

    /// Turns any preamble at the start of `head` into white space. Returns false if more bytes are needed to tell.
    static func blankOut(in head: inout [UInt8], isFinal: Bool) -> Bool {
        let found: Int? = head.withUnsafeBufferPointer { length(in: Bytes(rebasing: $0.prefix(longest))) }
        guard let found else { return isFinal || head.count >= longest }
        for index in 0..<found where !head[index].isXMLSpace { head[index] = UInt8(ascii: " ") }
        return true
    }

    private static func length(in bytes: Bytes) -> Int? {
        var rest: Slice<Bytes> = bytes[...]
        while true {
            rest = rest.drop(while: \.isXMLSpace)
            if rest.starts(with: "\u{FEFF}".utf8) {
                rest = rest.dropFirst(3)
            } else if rest.starts(with: "<!--".utf8) {
                guard let end = bytes.find("-->", from: rest.startIndex + 4) else { return nil }
                rest = bytes[(end + 3)...]
            } else {
                break
            }
        }
        if rest.starts(with: declaration.utf8) { return rest.startIndex }
        if (lineBreaks + [declaration, "<!--"]).contains(where: {
            $0.utf8.count > rest.count && $0.utf8.starts(with: rest)
        }) {
            return nil
        }
        guard rest.first != .lessThan || lineBreaks.contains(where: { rest.starts(with: $0.utf8) }) else { return 0 }
        return documentStarts.compactMap { bytes.find($0, from: rest.startIndex) }.min()
    }
}
