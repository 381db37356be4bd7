/// One record of the array that Benchmarks/parsers.py generates.
struct Book: Codable {
    struct Author: Codable {
        let name: String
        let born: Int
    }

    let id: Int
    let title: String
    let author: Author
    let price: Double
    let inStock: Bool
    let tags: [String]
    let pageCount: Int
    let seriesName: String?
    let summary: String

    /// Depends on every field, so that the driver can tell that each was decoded.
    var checksum: Int {
        let texts: Int = title.utf8.count + author.name.utf8.count + summary.utf8.count + (seriesName?.utf8.count ?? 0)
        let numbers: Int = id + author.born + Int((price * 100).rounded()) + pageCount + (inStock ? 1 : 0)
        return tags.reduce(texts + numbers) { $0 + $1.utf8.count }
    }
}
