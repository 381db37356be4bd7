import FerryCore

extension ArraySlice<UInt8> {
    var trimmingSpaces: Self {
        var rest: Self = drop(while: \.isSpaceOrTab)
        while rest.last?.isSpaceOrTab == true { rest = rest.dropLast() }
        return rest
    }

    /// Removes and returns the bytes at the start that satisfy `isWanted`.
    mutating func take(while isWanted: (UInt8) -> Bool) -> Self {
        let taken: Self = prefix(while: isWanted)
        self = self[taken.endIndex...]
        return taken
    }
}

// The quoted strings of header fields (RFC 9110 5.6.4).
extension ArraySlice<UInt8> {
    /// Removes a quoted string from the start, and returns its content; nil if none starts here.
    ///
    /// A quote that is never closed runs to the end.
    mutating func takeQuotedString() -> [UInt8]? {
        guard first == UInt8(ascii: "\"") else { return nil }
        removeFirst()
        var content: [UInt8] = []
        while let byte = popFirst(), byte != UInt8(ascii: "\"") {
            content.append(byte == UInt8(ascii: "\\") ? popFirst() ?? byte : byte)
        }
        return content
    }
}

extension [UInt8] {
    var asQuotedString: [UInt8] {
        let (quote, backslash): (UInt8, UInt8) = (UInt8(ascii: "\""), UInt8(ascii: "\\"))
        let escaped: [UInt8] = flatMap { $0 == quote || $0 == backslash ? [backslash, $0] : [$0] }
        return [quote] + escaped + [quote]
    }
}
