/// Finds how much of the input so far consists of whole tokens, so that libxml2 never sees part of one.
///
/// Given partial tokens, its push parser rescans a long token at every chunk, and what it accepts depends on the chunk
/// boundaries. Only comments, CDATA, instructions, the DOCTYPE and the last tag of a chunk are looked at byte by byte.
struct MarkupFramer {
    private enum State {
        case text
        /// At a `<` whose kind is not known yet.
        case opening
        case tag
        case section(terminator: String, name: String)
        case doctype
    }

    private static let sections: [(opener: String, state: State)] = [
        ("<![CDATA[", .section(terminator: "]]>", name: "a CDATA section")),
        ("<!--", .section(terminator: "-->", name: "a comment")),
        ("<?", .section(terminator: "?>", name: "a processing instruction")),
        ("<!DOCTYPE", .doctype),
    ]

    private var state: State = .text
    /// The next byte to look at.
    private var position: Int = 0
    /// Everything before this is whole.
    private var whole: Int = 0
    /// The open quotation mark, or zero.
    private var quote: UInt8 = 0
    private var attributeCount: Int = 0
    private var isInSubset: Bool = false
    /// What ends the comment or instruction that is open inside the DOCTYPE.
    private var innerTerminator: String?

    /// The markup that has begun and not ended.
    var openMarkup: String? {
        switch state {
        case .text: nil
        case .opening, .tag: "a tag"
        case .section(_, let name): name
        case .doctype: "the DOCTYPE"
        }
    }

    /// The count of whole bytes at the start of `buffer`, which the caller must remove before the next call.
    mutating func takeWholeTokens(of buffer: inout [UInt8]) -> Int {
        buffer.withUnsafeMutableBufferPointer { bytes in
            while position < bytes.count, advance(in: bytes) {}
        }
        defer {
            position = position - whole
            whole = 0
        }
        return whole
    }

    /// The limit that the unfinished token has exceeded, if any.
    func excess(heldCount: Int, limit: Int) -> FerryXMLError? {
        switch state {
        case .tag where attributeCount > 2 * FerryXMLReadingOptions.maximumAttributes: .tooManyAttributes
        case .doctype where heldCount > FerryXMLReadingOptions.maximumDoctypeSize:
            .limit("The DOCTYPE is longer than \(FerryXMLReadingOptions.maximumDoctypeSize) bytes")
        default: heldCount > limit ? .tokenTooLong(limit) : nil
        }
    }

    /// False when more input is needed.
    private mutating func advance(in buffer: UnsafeMutableBufferPointer<UInt8>) -> Bool {
        let bytes = Bytes(buffer)
        switch state {
        case .text: skipToOpening(in: bytes)
        case .opening: return classify(bytes[position...])
        case .tag: scanTag(in: bytes)
        case .doctype: return scanDoctype(in: buffer)
        case .section(let terminator, _):
            guard let end = bytes.find(terminator, from: position) else {
                position = max(position, bytes.count - 2)
                return false
            }
            endToken(at: end + terminator.utf8.count)
        }
        return true
    }

    private mutating func endToken(at end: Int) {
        state = .text
        position = end
        whole = end
    }

    /// A tag cannot hold a `<`, so up to the first `<!` or `<?` only the last tag can be unfinished.
    private mutating func skipToOpening(in bytes: Bytes) {
        var special: Int?
        for mark: UInt8 in "!?".utf8 {
            let region = Bytes(rebasing: bytes[..<(special ?? bytes.count)])
            var start: Int = position + 1
            while let hit = region.find(mark, from: start) {
                if bytes[hit - 1] == .lessThan {
                    special = hit - 1
                    break
                }
                start = hit + 1
            }
        }
        guard let opening = special ?? bytes[position...].lastIndex(of: .lessThan) else {
            position = bytes.count
            return
        }
        state = .opening
        position = opening
        whole = opening
    }

    private mutating func classify(_ rest: Slice<Bytes>) -> Bool {
        quote = 0
        attributeCount = 0
        isInSubset = false
        for section: (opener: String, state: State) in Self.sections {
            if rest.starts(with: section.opener.utf8) {
                state = section.state
                position = position + section.opener.utf8.count
                return true
            }
            if section.opener.utf8.starts(with: rest) { return false }
        }
        state = .tag
        position = position + 1
        return true
    }

    private mutating func scanTag(in bytes: Bytes) {
        for index: Int in position..<bytes.count {
            let byte: UInt8 = bytes[index]
            // A `<` here is a fault, which libxml2 will name.
            if byte == .lessThan || byte == .greaterThan && quote == 0 { return endToken(at: index + 1) }
            if byte.isQuote { note(quote: byte) }
        }
        position = bytes.count
    }

    private mutating func note(quote byte: UInt8) {
        if quote == 0 {
            quote = byte
            attributeCount = attributeCount + 1
        } else if quote == byte {
            quote = 0
        }
    }

    private mutating func scanDoctype(in bytes: UnsafeMutableBufferPointer<UInt8>) -> Bool {
        let rest: Slice<UnsafeMutableBufferPointer<UInt8>> = bytes[position...]
        let byte: UInt8 = bytes[position]
        var length: Int = 1
        if let terminator = innerTerminator {
            if rest.starts(with: terminator.utf8) {
                innerTerminator = nil
                length = terminator.utf8.count
            } else if terminator.utf8.starts(with: rest) {
                return false
            } else if byte.isQuote || byte == UInt8(ascii: "]") {
                // libxml2 2.9 treats these as syntax even here. Blanking them is safe, because this text is never
                // reported.
                bytes[position] = UInt8(ascii: " ")
            }
        } else if byte.isQuote {
            note(quote: byte)
        } else if quote == 0 {
            switch Unicode.Scalar(byte) {
            case "[", "]": isInSubset = byte == UInt8(ascii: "[")
            case "<" where rest.starts(with: "<!--".utf8):
                innerTerminator = "-->"
                length = 4
            case "<" where rest.starts(with: "<?".utf8):
                innerTerminator = "?>"
                length = 2
            case "<" where "<!--".utf8.starts(with: rest): return false
            case ">" where !isInSubset:
                endToken(at: position + 1)
                return true
            default: break
            }
        }
        position += length
        return true
    }
}
