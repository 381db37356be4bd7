import FoundationEssentials
import Glibc

/// Runs one workload of `scripts/bench scaling` at one size, and prints the seconds of CPU that it took.
@main
enum ScalingBench {
    static func main() async throws {
        let words: [String] = CommandLine.arguments
        guard words.count == 6, let count = Int(words[2]), let url = URL(string: words[3]) else {
            throw Failure(description: "Usage: FerryScalingBench WORKLOAD COUNT URL ROOTS FOLDER")
        }
        let workloads = Workloads(url: url, roots: URL(filePath: words[4]), folder: URL(filePath: words[5]))
        // What a process does only once would flatter the ratio.
        try await workloads.run(words[1], count: 100)
        let start: Int = clock()
        try await workloads.run(words[1], count: count)
        print(Double(clock() - start) / 1e6)
    }
}

struct Failure: Error, CustomStringConvertible {
    let description: String
}
