extension Character {
    /// The display width in columns. It errs on the high side, since terminals disagree outside alphabetic scripts.
    var columns: Int { self == "\t" ? 8 : unicodeScalars.reduce(0) { $0 + ($1.value < 0x1100 ? 1 : 2) } }
}

extension StringProtocol {
    var columns: Int { reduce(0) { $0 + $1.columns } }
}

extension String {
    /// Breaks one line into rows. The first row has `first` columns, and may stay empty.
    ///
    /// A link is never broken, so that the terminal can open it and it can be copied. One that is too long ends its
    /// row, and continues at the left margin. It contains nothing that looks like a space, so it cannot imitate a
    /// message.
    ///
    /// - Parameter atSpaces: Whether to break at a space where there is one, and drop that space.
    func wrapped(first: Int, later: Int, atSpaces: Bool = true) -> [Substring] {
        var rows: [Substring] = []
        var rest: Substring = self[...]
        repeat {
            var room: Int = rows.isEmpty ? first : later
            var row: Substring = rest.prefix { character in
                room -= character.columns
                return room >= 0
            }
            if row.isEmpty, !rows.isEmpty { row = rest.prefix(1) }
            if row.endIndex < endIndex, self[row.endIndex] != " " {
                let space: Index? = row.lastIndex(of: " ")
                let word: Substring = rest[(space.map(index(after:)) ?? rest.startIndex)...].prefix { $0 != " " }
                if atSpaces, let space {
                    row = row[..<space]
                } else if !row.isEmpty, word.isLink {
                    row = rest[..<word.endIndex]
                }
            }
            rest = self[row.endIndex...]
            if atSpaces, rest.first == " " { rest.removeFirst() }
            rows.append(row)
        } while !rest.isEmpty
        return rows
    }
}

extension Substring {
    /// Whether this word contains a web address, and only visible characters.
    fileprivate var isLink: Bool {
        (contains("http://") || contains("https://"))
            && allSatisfy { character in
                (character.isLetter || character.isNumber || character.isPunctuation || character.isASCII)
                    && !character.isWhitespace
                    && !character.unicodeScalars.contains(where: \.properties.isDefaultIgnorableCodePoint)
            }
    }
}
