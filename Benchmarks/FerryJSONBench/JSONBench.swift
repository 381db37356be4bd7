import FerryBenchSupport
import FerryJSON
import FoundationEssentials
import Glibc

/// Runs one way of reading or writing a file of books, and prints the seconds, the count and a checksum.
@main
enum JSONBench {
    private struct Tally {
        var count: Int = 0
        var checksum: Int = 0

        init(_ books: [Book] = []) {
            for book in books { add(book) }
        }

        init(streaming books: some AsyncSequence<Book, any Error>) async throws {
            for try await book in books { add(book) }
        }

        private mutating func add(_ book: Book) {
            count += 1
            checksum += book.checksum
        }
    }

    static func main() async throws {
        let arguments: [String] = CommandLine.arguments
        guard arguments.count >= 3 else { usage() }
        let (mode, path): (String, String) = (arguments[1], arguments[2])
        var (ours, theirs): (FerryJSONDecoder, JSONDecoder) = (FerryJSONDecoder(), JSONDecoder())
        if arguments.contains("--snake-case") {
            ours.keyDecodingStrategy = .convertFromSnakeCase
            theirs.keyDecodingStrategy = .convertFromSnakeCase
        }
        func load() throws -> Data { try Data(contentsOf: URL(filePath: path)) }

        switch mode {
        case "idle":
            await measure({ Tally() }, tally: { $0 })
        case "ferry":
            let data: Data = try load()
            try await measure({ try ours.decode([Book].self, from: data) }, tally: Tally.init)
        case "foundation":
            let data: Data = try load()
            try await measure({ try theirs.decode([Book].self, from: data) }, tally: Tally.init)
        case "ferry-stream":
            try await measure(
                { try await Tally(streaming: ours.elements(of: Book.self, from: FileChunks(path))) }, tally: { $0 })
        case "ferry-bytes":
            let bytes = try FileBytes(path)
            try await measure({ try await Tally(streaming: ours.elements(of: Book.self, from: bytes)) }, tally: { $0 })
        case "ferry-tree":
            let data: Data = try load()
            try await measure(
                { try FerryJSONValue(parsing: data) }, tally: { Tally(try ours.decode([Book].self, from: $0)) })
        case "ferry-encode", "foundation-encode":
            let books: [Book] = try ours.decode([Book].self, from: load())
            try await measure(
                { mode == "ferry-encode" ? try FerryJSONEncoder().encode(books) : try JSONEncoder().encode(books) },
                tally: { Tally(try ours.decode([Book].self, from: $0)) })
        default:
            usage()
        }
    }

    /// Times `work` alone, and takes the peak memory before the result is checked.
    private static func measure<Result>(_ work: () async throws -> Result, tally: (Result) throws -> Tally)
        async rethrows
    {
        let start: ContinuousClock.Instant = .now
        let result: Result = try await work()
        let seconds: Double = (.now - start) / .seconds(1)
        let peak: String = peakKibibytes().map { String($0) } ?? "null"
        let found: Tally = try tally(result)
        print(
            #"{"seconds": \#(seconds), "peak_kib": \#(peak), "count": \#(found.count), "checksum": \#(found.checksum)}"#
        )
    }

    private static func usage() -> Never {
        print("Usage: FerryJSONBench MODE FILE [--snake-case]. `scripts/bench parsers` runs every mode.")
        exit(2)
    }
}
