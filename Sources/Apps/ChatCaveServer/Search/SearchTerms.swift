/// Splits a text into the terms of the full-text index, so that SQLite and PostgreSQL find the same messages.
///
/// A term is a hash of a word. It is therefore short and safe in either database's query syntax, and the words of a
/// deleted message cannot be read in the index pages that wait for a merge. Terms are stored, so a change to this needs
/// a migration that indexes every message again.
///
/// Case and Latin diacritics are ignored. Chinese, Japanese, Korean, Thai, Lao, Khmer, Burmese and emoji are matched by
/// bigrams. The index is FTS5 in SQLite and GIN in PostgreSQL.
enum SearchTerms {
    /// The terms under which a message is found.
    static func indexed(for text: String) -> [String] { terms(in: text, isQuery: false) }

    /// The terms of a query. A message matches only if it has all of them.
    static func sought(by query: String) -> [String] { terms(in: query, isQuery: true) }

    private static func terms(in text: String, isQuery: Bool) -> [String] {
        let folded: String = text.utf8.allSatisfy { $0 < 0x80 } ? text.lowercased() : Name.key(for: text)
        var hashes: Set<UInt64> = []
        var word: [Unicode.Scalar] = []
        var run: [Unicode.Scalar] = []
        for scalar in (folded + " ").unicodeScalars where !(0x300...0x36F).contains(scalar.value) {
            if scalar.isInWord {
                word.append(scalar.unaccented)
            } else if !word.isEmpty {
                hashes.insert(hash(word[...]))
                word.removeAll(keepingCapacity: true)
            }
            if scalar.isUnspaced {
                run.append(scalar)
            } else if !run.isEmpty {
                // In scripts without spaces between words, each bigram is a term, and so is each character.
                for start in run.indices.dropLast() { hashes.insert(hash(run[start...start + 1])) }
                for start in run.indices where !isQuery || run.count == 1 { hashes.insert(hash(run[start...start])) }
                run.removeAll(keepingCapacity: true)
            }
        }
        // The letter keeps a term apart from a room's id, which SQLite indexes beside it.
        return hashes.sorted().map { "w" + String($0, radix: 36) }
    }

    /// FNV-1a over the scalars, mixed and cut to 44 bits.
    private static func hash(_ scalars: ArraySlice<Unicode.Scalar>) -> UInt64 {
        var hash: UInt64 = 0xCBF2_9CE4_8422_2325
        for scalar in scalars { hash = (hash ^ UInt64(scalar.value)) &* 0x100_0000_01B3 }
        return ((hash ^ hash >> 32) &* 0x9E37_79B9_7F4A_7C15) >> 20
    }
}
