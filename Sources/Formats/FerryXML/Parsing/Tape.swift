/// The content of the input parsed since the tape was last cleared, as plain tokens over one buffer of text.
///
/// libxml2's callbacks only write here. Strings, events and trees are made from it afterwards.
struct Tape: ~Copyable {
    enum Kind: UInt8 {
        /// Followed by the tag's bindings, and then its attributes.
        case startElement
        case binding
        case attribute
        case endElement
        case text
        case cdata
        case comment
        case instruction
    }

    struct Token: BitwiseCopyable {
        /// Owned by the parser's name table. Nil for text and comments.
        fileprivate let storage: NameTable.Handle?
        /// For a start tag, how many tokens belong to it. For any other token, the length of its text.
        let length: Int32
        let kind: Kind

        var name: FerryXMLName { storage.map { FerryXMLName($0.takeUnretainedValue()) } ?? .xmlBinding }
    }

    private var tokens = PlainStack<Token>()
    private var bytes = PlainStack<UInt8>()
    /// The run of text at the end of `bytes` that has no token yet, because more of it may come.
    private(set) var openTextLength: Int = 0
    private var openTextKind: Kind = .text
    private var tokensRead: Int = 0
    private var bytesRead: Int = 0

    // MARK: Writing

    @inline(__always)
    mutating func add(_ kind: Kind, name: NameTable.Handle?, length: Int = 0) {
        endText()
        tokens.append(Token(storage: name, length: Int32(truncatingIfNeeded: length), kind: kind))
    }

    @inline(__always)
    mutating func add(_ kind: Kind, name: NameTable.Handle?, text: Bytes) {
        add(kind, name: name, length: text.count)
        bytes.append(contentsOf: text)
    }

    @inline(__always)
    mutating func addText(_ text: Bytes, as kind: Kind) {
        if kind != openTextKind {
            endText()
            openTextKind = kind
        }
        bytes.append(contentsOf: text)
        openTextLength &+= text.count
    }

    @inline(__always)
    private mutating func endText() {
        guard openTextLength > 0 else { return }
        tokens.append(Token(storage: nil, length: Int32(truncatingIfNeeded: openTextLength), kind: openTextKind))
        openTextLength = 0
    }

    // MARK: Reading

    /// The next token and its text, which is valid until the tape is next written or cleared.
    @inline(__always)
    mutating func next() -> (token: Token, text: Bytes)? {
        guard tokensRead < tokens.count else { return nil }
        let token: Token = tokens.elements[tokensRead]
        // A failure can leave a start tag unfinished.
        guard token.kind != .startElement || Int(token.length) < tokens.count &- tokensRead else { return nil }
        let length: Int = token.kind == .startElement ? 0 : Int(token.length)
        let text = Bytes(start: bytes.elements.baseAddress?.advanced(by: bytesRead), count: length)
        tokensRead &+= 1
        bytesRead &+= length
        return (token, text)
    }

    /// Drops what has been read.
    mutating func clear() {
        tokens.removeFirst(tokensRead)
        bytes.removeFirst(bytesRead)
        tokensRead = 0
        bytesRead = 0
    }
}
