import FerryBytes

/// Cuts decoded input into tokens and rewrites the faulty ones, so that libxml2 is given well-formed XML.
///
/// libxml2's own recovery silently drops text, accepts a truncated document and differs between versions. Here, what
/// cannot be repaired passes unchanged and is reported as usual. Lines keep their numbers.
struct MarkupRepairer {
    private enum State {
        case text
        /// After a `<` whose kind is not known yet.
        case opening
        case tag
        case value(quote: UInt8)
        case cdata
        case comment
        case instruction
        case doctype
    }

    private static let openers: [(text: String, state: State)] = [
        ("<![CDATA[", .cdata), ("<!--", .comment), ("<?", .instruction), ("<!DOCTYPE", .doctype),
    ]

    private let characters: CharacterRepair
    private var tags = TagRepairer()
    private var doctypeFramer = MarkupFramer()
    private var state: State = .text
    private var token: [UInt8] = []

    /// Tags are repaired only along with ``CharacterRepair/replacing``.
    init(_ characters: CharacterRepair) { self.characters = characters }

    /// The length of the unfinished token.
    var heldCount: Int { token.count }

    /// Returns the tokens that `bytes` complete, and at the end whatever is left.
    mutating func repair(_ bytes: [UInt8], isFinal: Bool) -> [UInt8] {
        var output: [UInt8] = []
        for byte in bytes { take(byte, into: &output) }
        guard isFinal else { return output }
        if case .text = state { endText(in: &output) } else { output += token }
        return output
    }

    private mutating func take(_ byte: UInt8, into output: inout [UInt8]) {
        switch state {
        case .text where byte == .lessThan:
            endText(in: &output)
            state = .opening
        case .tag where byte == .lessThan:
            endFalseTag(in: &output)
            state = .opening
        case .opening:
            guard classify(byte) else { return take(byte, into: &output) }
            return
        case .tag where byte.isQuote && token.last(where: { !$0.isXMLSpace }) == UInt8(ascii: "="):
            state = .value(quote: byte)
        case .value(quote: byte): state = .tag
        default: break
        }
        token.append(byte)
        guard byte == .greaterThan, endMarkup(in: &output) else { return }
        token.removeAll(keepingCapacity: true)
        state = .text
    }

    /// Takes the next byte of an opening, or returns false if that byte belongs to the new state.
    private mutating func classify(_ byte: UInt8) -> Bool {
        if token.count == 1, byte.isNameByte || byte == UInt8(ascii: "/") {
            state = .tag
            return false
        }
        token.append(byte)
        guard let opener = Self.openers.first(where: { $0.text.utf8.starts(with: token) }) else {
            token.removeLast()
            state = .text
            return false
        }
        if opener.text.utf8.count == token.count { state = opener.state }
        return true
    }

    /// Writes the token if the `>` that has just come ends it.
    private mutating func endMarkup(in output: inout [UInt8]) -> Bool {
        switch state {
        case .tag:
            if characters == .escaping {
                output += token
            } else if !tags.append(token, to: &output) {
                endFalseTag(in: &output)
            }
        case .cdata where token.dropFirst(9).suffix(3).elementsEqual("]]>".utf8):
            characters.append(token[...], isLiteral: true, to: &output)
        case .comment where token.dropFirst(4).suffix(3).elementsEqual("-->".utf8):
            // A comment may not hold two hyphens together, or end in one.
            for index in 4..<token.count - 3 where token[index] == UInt8(ascii: "-") && token[index + 1] == token[index]
            {
                token[index] = UInt8(ascii: " ")
            }
            characters.append(token[...], isLiteral: true, to: &output)
        case .instruction where token.dropFirst(2).suffix(2).elementsEqual("?>".utf8):
            // The encoding is known by now, so a declaration that is faulty or out of place can go.
            let isDeclaration: Bool =
                characters == .replacing && token.dropFirst(2).prefix(while: \.isNameByte).elementsEqual("xml".utf8)
            if isDeclaration {
                appendBlanks(to: &output)
            } else {
                characters.append(token[...], isLiteral: true, to: &output)
            }
        case .doctype where doctypeFramer.takeWholeTokens(of: &token) > 0: output += token
        default: return false
        }
        return true
    }

    /// Writes what began as a tag does but is text, such as `<ann@example.com>`.
    private mutating func endFalseTag(in output: inout [UInt8]) {
        // A missing quote can swallow real tags, and those must not turn into text.
        guard token.dropFirst().contains(.lessThan) else { return endText(in: &output) }
        output += token
        token.removeAll(keepingCapacity: true)
    }

    private mutating func endText(in output: inout [UInt8]) {
        if tags.isInTrailer {
            appendBlanks(to: &output)
        } else if tags.isInRoot || characters == .escaping {
            characters.append(token[...], to: &output)
        } else {
            output += token
        }
        token.removeAll(keepingCapacity: true)
    }

    /// Writes white space in place of the token, and inside the root only its line breaks.
    private func appendBlanks(to output: inout [UInt8]) {
        let keepsColumns: Bool = !tags.isInRoot
        output += token.compactMap { $0 == .lineFeed ? $0 : keepsColumns ? UInt8(ascii: " ") : nil }
    }
}
