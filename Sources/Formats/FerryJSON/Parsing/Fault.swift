import FerryBytes

/// An error from the lexer or the tape. Its message is built later, to keep the lexer's loop small.
struct Fault: Error {
    enum Problem {
        case unexpected, unknownWord
        case leadingZero, missingDigit
        case controlCharacter, unknownEscape
        case invalidText
        case tooDeep, outOfMemory
    }

    let problem: Problem
    let offset: Int

    var code: FerryJSONError.Code {
        switch problem {
        case .tooDeep, .outOfMemory: .limitExceeded
        case .invalidText: .invalidEncoding
        default: .malformed
        }
    }

    func message(in bytes: UnsafeRawBufferPointer, lexer: Lexer, encoding: String, readsLines: Bool) -> String {
        let found: String = Wording.character(at: offset, in: bytes)
        switch problem {
        case .unexpected:
            let hint: String? = hint(for: bytes[offset], lexer: lexer, encoding: encoding, readsLines: readsLines)
            return "Expected \(lexer.expected(readsLines: readsLines)) but found \(found)"
                + (hint.map { "; \($0)" } ?? "")
        case .unknownWord: return "Expected a value but found a word that is not true, false or null"
        case .leadingZero: return "A number cannot have a leading zero"
        case .missingDigit: return "Expected a digit but found \(found)"
        case .controlCharacter where bytes[offset] == 0 && encoding == "UTF-8":
            return "U+0000 must be escaped in a string; if this is UTF-16 without a byte order mark, name that encoding"
        case .controlCharacter where bytes[offset] == .lineFeed || bytes[offset] == .carriageReturn:
            return "The line ends inside a string; close the quotes, or write the line break as \\n"
        case .controlCharacter: return "The control character \(found) must be escaped in a string"
        case .unknownEscape: return "The escape sequence is not valid; write \\\\ for a backslash"

        case .invalidText: return Wording.invalidText(in: encoding)
        case .tooDeep: return PathStep.tooDeep
        case .outOfMemory: return "There is not enough memory to hold the value"
        }
    }

    /// Names the usual cause of a byte that is out of place.
    private func hint(for byte: UInt8, lexer: Lexer, encoding: String, readsLines: Bool) -> String? {
        switch (Unicode.Scalar(byte), lexer.expectation) {
        case ("\0", _) where encoding == "UTF-8": "if this is UTF-16 without a byte order mark, name that encoding"
        case ("/", _), ("#", _): "JSON has no comments"
        case ("]", .element), ("}", .key): "JSON allows no comma after the last item"
        case ("'", _): "JSON's strings take double quotes"
        case ("`", _): "remove the Markdown fence around the JSON"
        case ("<", .value) where lexer.depth == 0: "this looks like HTML or XML"
        case ("\u{1F}", .value) where lexer.depth == 0: "this looks like gzip, which must be decompressed first"
        case ("N", .value), ("N", .element), ("N", .firstElement), ("I", .value), ("I", .element), ("I", .firstElement):
            "JSON has no NaN, None or Infinity"
        case ("{", .end) where !readsLines, ("[", .end) where !readsLines: "read several documents as JSON Lines"
        default: nil
        }
    }
}

extension Lexer {
    fileprivate func expected(readsLines: Bool) -> String {
        switch expectation {
        case .value, .firstElement, .element: "a value"
        case .firstKey, .key: "a key in double quotes"
        case .colon: "':'"
        case .separator: isInObject ? "',' or '}'" : "',' or ']'"
        case .end: readsLines ? "the end of the line" : "the end of the document"
        }
    }
}
