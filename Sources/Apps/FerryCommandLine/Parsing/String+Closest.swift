extension String {
    /// The candidate that this is most likely a slip for, or the start of.
    package func closest(among candidates: [String]) -> String? {
        let typed: [UInt8] = Array(lowercased().utf8.prefix(64))
        let letters: Int = typed.count { $0 != UInt8(ascii: "-") }
        let ranked: [(name: String, distance: Int)] = candidates.map { ($0, Self.distance(typed, Array($0.utf8))) }
        if let best = ranked.min(by: { $0.distance < $1.distance }), best.distance <= (letters > 5 ? 2 : 1) {
            return best.name
        }
        return letters < 2 ? nil : candidates.first { $0.utf8.starts(with: typed) }
    }

    /// The fewest insertions, removals, replacements and swaps of neighbours that turn one into the other.
    private static func distance(_ left: [UInt8], _ right: [UInt8]) -> Int {
        var rows: [[Int]] = [Array(0...right.count)]
        for (i, byte) in left.enumerated() {
            var row: [Int] = [i + 1]
            for (j, other) in right.enumerated() {
                var best: Int = Swift.min(rows[i][j + 1] + 1, row[j] + 1, rows[i][j] + (byte == other ? 0 : 1))
                if i > 0, j > 0, byte == right[j - 1], other == left[i - 1] {
                    best = Swift.min(best, rows[i - 1][j - 1] + 1)
                }
                row.append(best)
            }
            rows.append(row)
        }
        return rows[left.count][right.count]
    }
}
