import Glibc

/// The client of `scripts/soak`, on the public API alone. It prints what it sees, and the script judges that.
@main
enum FerrySoak {
    static func main() async {
        do {
            try await run(Array(CommandLine.arguments.dropFirst()))
        } catch {
            report("broken", error)
            exit(1)
        }
    }

    @concurrent
    private static func run(_ words: [String]) async throws {
        if words.count == 5, words[0] == "mix", let requests = Int(words[2]), let seed = UInt64(words[3]) {
            let sabotage: Sabotage? = words[4] == "sabotage" ? Sabotage() : nil
            try await Soak(site: try Site(folder: words[1]), requests: requests, seed: seed, sabotage: sabotage).run()
        } else if words.count == 5, let resource = Shortage.Resource(rawValue: words[0]), let spare = Int(words[2]) {
            let errand = try Errand(name: words[3], site: try Site(folder: words[1]), folder: words[4])
            try await Shortage(resource: resource, spare: spare).run(errand)
        } else {
            throw Violation("usage", "Run scripts/soak")
        }
    }
}

/// A promise of Ferry's that did not hold.
struct Violation: Error, CustomStringConvertible {
    let check: String
    let description: String

    init(_ check: String, _ description: String) { (self.check, self.description) = (check, description) }
}

/// Writes one line of fields for the script, at once and in one piece.
func report(_ fields: Any...) {
    let line: String = fields.map { "\($0)" }.joined(separator: "\t") + "\n"
    _ = write(STDOUT_FILENO, line, line.utf8.count)
}

/// Seconds on the clock that the script reads too.
func monotonicTime() -> Double {
    var time: timespec = timespec()
    clock_gettime(CLOCK_MONOTONIC, &time)
    return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
}
