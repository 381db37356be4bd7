extension Character {
    /// The columns that it takes. Never too few: terminals differ on all that lies beyond the alphabets.
    var columns: Int { self == "\t" ? 8 : unicodeScalars.reduce(0) { $0 + ($1.value < 0x1100 ? 1 : 2) } }
}

extension StringProtocol {
    var columns: Int { reduce(0) { $0 + $1.columns } }
}

extension String {
    /// Breaks one line into rows, at spaces where it can. The first row has `first` columns, and may stay empty.
    func wrapped(first: Int, later: Int) -> [Substring] {
        var (rows, rest): ([Substring], Substring) = ([], self[...])
        repeat {
            var room: Int = rows.isEmpty ? first : later
            var row: Substring = rest.prefix { character in
                room -= character.columns
                return room >= 0
            }
            if row.isEmpty, !rows.isEmpty { row = rest.prefix(1) }
            if row.endIndex < endIndex, self[row.endIndex] != " ", let space = row.lastIndex(of: " ") {
                row = row[..<space]
            }
            rest = self[row.endIndex...]
            if rest.first == " " { rest.removeFirst() }
            rows.append(row)
        } while !rest.isEmpty
        return rows
    }
}
