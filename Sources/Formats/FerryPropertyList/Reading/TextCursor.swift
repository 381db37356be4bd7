import FerryJSON

/// A place in a list's text, which is valid UTF-8 with every line ending in LF.
struct TextCursor {
    let bytes: [UInt8]
    var index: Int = 0

    init(_ raw: UnsafeRawBufferPointer, decoder: TextDecoder) throws {
        bytes = try decoder.withUTF8(of: raw) { whole, encoding in
            if whole.count > 1, (whole[0] == 0) != (whole[1] == 0) {
                throw FerryPropertyListError(
                    .invalidEncoding,
                    "The text has zero bytes; if it is UTF-16 without a byte order mark, name that encoding")
            }
            var index: Int = 0
            while index < whole.count {
                var position: TextPosition { TextPosition().advanced(over: whole[..<index]) }
                switch UTF8Sequence(at: index, in: whole) {
                case .valid(let length): index += length
                case .incomplete:
                    throw FerryPropertyListError(.truncated, "The text ends inside a character", at: position)
                case .invalid:
                    throw FerryPropertyListError(.invalidEncoding, Wording.invalidText(in: encoding), at: position)
                }
            }
            // A list that was copied from a C string or a padded block ends in zeros.
            let text = UnsafeRawBufferPointer(rebasing: whole.dropLast(whole.reversed().prefix { $0 == 0 }.count))
            guard text.contains(.carriageReturn) else { return Array(text) }
            return Array(
                text.indices.lazy.filter { text[$0] != .lineFeed || $0 == 0 || text[$0 - 1] != .carriageReturn }
                    .map { text[$0] == .carriageReturn ? .lineFeed : text[$0] })
        }
        if bytes.allSatisfy(\.isBlank) { throw FerryPropertyListError(.truncated, "The input is empty") }
    }

    var next: UInt8? { index < bytes.count ? bytes[index] : nil }

    func isAt(_ text: StaticString) -> Bool {
        guard bytes.count - index >= text.utf8CodeUnitCount else { return false }
        return text.withUTF8Buffer { word in word.indices.allSatisfy { bytes[index + $0] == word[$0] } }
    }

    mutating func skip(_ text: StaticString) -> Bool {
        guard isAt(text) else { return false }
        index += text.utf8CodeUnitCount
        return true
    }

    mutating func expect(_ text: StaticString) throws {
        guard skip(text) else { throw unexpected("'\(text)'") }
    }

    @discardableResult
    mutating func take(limit: Int = .max, while isWanted: (UInt8) -> Bool) -> ArraySlice<UInt8> {
        let start: Int = index
        while index < bytes.count, index - start < limit, isWanted(bytes[index]) { index += 1 }
        return bytes[start..<index]
    }

    /// Returns the text up to `end`, and consumes `end` too.
    @discardableResult
    mutating func take(through end: StaticString) throws -> ArraySlice<UInt8> {
        let start: Int = index
        while index < bytes.count, !isAt(end) { index += 1 }
        try expect(end)
        return bytes[start..<index - end.utf8CodeUnitCount]
    }

    func checkDepth(_ depth: Int) throws {
        guard depth < PathStep.maximumDepth else { throw error(PathStep.tooDeep, code: .limitExceeded) }
    }

    func unexpected(_ expected: String) -> FerryPropertyListError {
        guard index < bytes.count else {
            return error("The text ends where \(expected) should be; it may have been cut short", code: .truncated)
        }
        return error("Expected \(expected) but found \(bytes.withUnsafeBytes { Wording.character(at: index, in: $0) })")
    }

    func error(_ message: String, code: FerryPropertyListError.Code = .malformed, at offset: Int? = nil)
        -> FerryPropertyListError
    {
        FerryPropertyListError(
            code, message, at: bytes.withUnsafeBytes { TextPosition().advanced(over: $0[..<(offset ?? index)]) })
    }
}
