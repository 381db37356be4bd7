import FerryBytes

/// Finds a document's encoding: by byte order mark, HTTP charset, XML declaration, then UTF-8 (RFC 7303 3.2).
struct EncodingDetector {
    private static let longestDeclaration: Int = 1024

    private let charset: String?
    private var hasCheckedStart: Bool = false

    init(charset: String?) {
        let label: String = String(utf8: Array(charset?.utf8.filter { !$0.isQuote && !$0.isXMLSpace } ?? []))
        self.charset = label.isEmpty ? nil : label
    }

    /// A transcoder for the document, or nil if more bytes are needed.
    ///
    /// It moves white space that precedes a declaration from `head` to `output`.
    mutating func transcoder(for head: inout [UInt8], isFinal: Bool, output: inout [UInt8]) throws(FerryXMLError)
        -> Transcoder?
    {
        guard let label = try label(of: &head, isFinal: isFinal, output: &output) else { return nil }
        guard let transcoder = Transcoder(label: label) else {
            throw FerryXMLError(.unsupportedEncoding, "The encoding \"\(label.excerpt())\" is not supported")
        }
        return transcoder
    }

    /// The encoding that a whole document names for itself.
    static func label(of document: UnsafeRawBufferPointer) -> String? {
        var detector: EncodingDetector = EncodingDetector(charset: nil)
        var head: [UInt8] = Array(document.drop(while: \.isXMLSpace).prefix(longestDeclaration))
        var blanks: [UInt8] = []
        return try? detector.label(of: &head, isFinal: true, output: &blanks)
    }

    private mutating func label(of head: inout [UInt8], isFinal: Bool, output: inout [UInt8]) throws(FerryXMLError)
        -> String?
    {
        if !hasCheckedStart {
            guard head.count >= 2 || isFinal else { return nil }
            hasCheckedStart = true
            // A byte order mark or the zeros of a wide encoding, which the transcoder goes by whatever its label.
            if head.first ?? 0 >= 0xEF || head.prefix(2).contains(0) { return "UTF-8" }
            if let charset { return charset }
        }
        let blanks: Int = head.prefix(while: \.isXMLSpace).count
        output += head[..<blanks]
        head.removeFirst(blanks)

        let opening: String.UTF8View = "<?xml".utf8
        guard head.starts(with: opening) else { return opening.starts(with: head) && !isFinal ? nil : "UTF-8" }
        guard head.count > opening.count || isFinal else { return nil }
        guard head.dropFirst(opening.count).first?.isXMLSpace == true else { return "UTF-8" }
        guard let end = head.prefix(Self.longestDeclaration).firstIndex(of: .greaterThan) else {
            guard head.count < Self.longestDeclaration else {
                throw .limit("The XML declaration is longer than \(Self.longestDeclaration) bytes")
            }
            return isFinal ? "UTF-8" : nil
        }
        let pieces: [ArraySlice<UInt8>] = head[..<end].split { $0.isQuote || $0.isXMLSpace || $0 == UInt8(ascii: "=") }
        let declared: ArraySlice<UInt8>? = pieces.drop { !$0.elementsEqual("encoding".utf8) }.dropFirst().first
        return declared.map { String(utf8: $0) } ?? "UTF-8"
    }
}
