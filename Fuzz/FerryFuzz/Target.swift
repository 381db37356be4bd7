import FoundationEssentials

/// A parser to fuzz. A check opens no socket, starts no program and touches no path that its input names.
struct Target: Sendable {
    let name: String
    /// Seeds that are text.
    var texts: [String] = []
    /// Seeds that are not, or that the parser's own writer makes.
    var binaries: @Sendable () throws -> [[UInt8]] = { [] }
    /// The dictionary, with a space between words.
    var words: String = ""
    /// Whether its input is JSON that Foundation reads, so that only well-formed input reaches Ferry's code.
    var mutatesAsJSON: Bool = false
    /// It may throw, which is the parser refusing its input. A finding stops the program.
    let check: @Sendable ([UInt8]) throws -> Void

    func writeSeeds(in folder: URL) throws {
        let corpus: URL = folder.appending(component: "corpus")
        try FileManager.default.createDirectory(at: corpus, withIntermediateDirectories: true)
        for (number, seed) in try (texts.map(\.bytes) + binaries()).enumerated() {
            try Data(seed).write(to: corpus.appending(component: "seed-\(number)"))
        }
        let lines: [String] = words.utf8.split { $0 == 0x20 || $0 == 0x0A }.map { word in
            "\"" + word.map { ($0 < 16 ? "\\x0" : "\\x") + String($0, radix: 16) }.joined() + "\"\n"
        }
        // libFuzzer refuses an empty file.
        try Data("# \(name)\n\(lines.joined())".utf8).write(to: folder.appending(component: "dictionary"))
    }
}
