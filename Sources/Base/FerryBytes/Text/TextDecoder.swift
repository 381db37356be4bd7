/// Turns bytes into UTF-8. A byte order mark decides the encoding, else the label, else it is UTF-8.
///
/// Invalid input becomes invalid UTF-8, so that a parser finds the error at the right position and can give its line
/// and column. A decoder reads one text.
package struct TextDecoder: Sendable {
    /// UTF-32LE comes before UTF-16LE, whose mark is the start of its own.
    private static let marks: [(bytes: [UInt8], name: String)] = [
        ([0xEF, 0xBB, 0xBF], "UTF-8"), ([0xFF, 0xFE, 0, 0], "UTF-32LE"), ([0, 0, 0xFE, 0xFF], "UTF-32BE"),
        ([0xFF, 0xFE], "UTF-16LE"), ([0xFE, 0xFF], "UTF-16BE"),
    ]

    /// The encoding's name, for messages.
    package private(set) var encodingName: String
    private let replacesInvalidBytes: Bool
    private var isOpen: Bool = false
    /// Nil for UTF-8.
    private var converter: IconvConverter?
    /// The first bytes while they could still be a mark, and later an unfinished character that may need replacing.
    private var held: [UInt8] = []

    package init(label: String?, replacesInvalidBytes: Bool = false) {
        let label: String = label?.lowercased().filter { !$0.isWhitespace && $0 != "\"" && $0 != "'" } ?? ""
        encodingName = label.isEmpty ? "UTF-8" : label
        self.replacesInvalidBytes = replacesInvalidBytes
    }

    /// Whether all further input would come out unchanged, and so need not come through here.
    package var isPassingThrough: Bool { isOpen && converter == nil && !replacesInvalidBytes }

    /// The encoding that a text's byte order mark names.
    package static func markedEncoding(of bytes: some Collection<UInt8>) -> String? {
        marks.first { bytes.starts(with: $0.bytes) }?.name
    }

    /// Whether `label` stands for UTF-16 or UTF-32.
    package static func isWide(label: String) -> Bool {
        let name: String = EncodingLabels.systemName(for: label.lowercased()) ?? ""
        return ["UTF-16", "UTF-32", "UTF32", "UCS"].contains(where: name.hasPrefix)
    }

    /// Appends the UTF-8 for the next piece to `output`. It throws only for an unknown label.
    package mutating func convert(_ piece: some Collection<UInt8>, isLast: Bool, into output: inout [UInt8])
        throws(TextError)
    {
        guard !isOpen else { return append(piece, isLast: isLast, to: &output) }
        held += piece
        let head: [UInt8] = held
        guard isLast || !Self.marks.contains(where: { $0.bytes.count > head.count && $0.bytes.starts(with: head) })
        else { return }
        held = []
        append(head[try open(for: head)...], isLast: isLast, to: &output)
    }

    /// Lends `body` a whole text as UTF-8, and its encoding's name. Text that is UTF-8 already is not copied.
    package consuming func withUTF8<Result>(
        of bytes: UnsafeRawBufferPointer, _ body: (UnsafeRawBufferPointer, _ encoding: String) throws -> Result
    ) throws -> Result {
        let content = UnsafeRawBufferPointer(rebasing: bytes[try open(for: bytes)...])
        let name: String = encodingName
        if isPassingThrough { return try body(content, name) }
        var output: [UInt8] = []
        append(content, isLast: true, to: &output)
        return try output.withUnsafeBytes { try body($0, name) }
    }

    /// Decodes a whole text.
    package consuming func text(of bytes: UnsafeRawBufferPointer) throws(TextError) -> String {
        let start: Int = try open(for: bytes)
        let content: UnsafeBufferPointer<UInt8> = .init(rebasing: bytes.bindMemory(to: UInt8.self)[start...])
        if converter == nil, let text = String(validating: content, as: UTF8.self) { return text }
        var output: [UInt8] = []
        append(content, isLast: true, to: &output)
        if let text = String(validating: output, as: UTF8.self) { return text }
        let (length, position): (Int, TextPosition) = output.withUnsafeBytes { text in
            var index: Int = 0
            while index < text.count, case .valid(let width) = UTF8Sequence(at: index, in: text) { index += width }
            return (index, TextPosition().advanced(over: text[..<index]))
        }
        throw .invalid(encoding: encodingName, position, offset: start + (converter?.firstFault ?? length))
    }

    /// Determines the encoding, and returns the length of the byte order mark.
    private mutating func open(for head: some Collection<UInt8>) throws(TextError) -> Int {
        let mark: (bytes: [UInt8], name: String)? = Self.marks.first { head.starts(with: $0.bytes) }
        encodingName = mark?.name ?? encodingName
        let name: String? =
            encodingName == "UTF-8" ? encodingName : mark?.name ?? EncodingLabels.systemName(for: encodingName)
        if name == "UTF-8" {
            encodingName = "UTF-8"
        } else {
            converter = name.flatMap(IconvConverter.init)
            guard converter != nil else { throw .unknownLabel(encodingName) }
        }
        isOpen = true
        return mark?.bytes.count ?? 0
    }

    private mutating func append(_ bytes: some Collection<UInt8>, isLast: Bool, to output: inout [UInt8]) {
        let start: Int = output.count
        output += held
        if let converter { converter.convert(bytes, isLast: isLast, into: &output) } else { output += bytes }
        guard replacesInvalidBytes else { return }
        let unfinished: Int? = output.withUnsafeBytes { text in
            (start..<text.count).suffix(isLast ? 0 : 3).first { UTF8Sequence(at: $0, in: text) == .incomplete }
        }
        held = Array(output[(unfinished ?? output.count)...])
        let repaired = String(decoding: output[start..<output.count - held.count], as: UTF8.self)
        output.replaceSubrange(start..., with: repaired.utf8)
    }
}
