// Makes a file's thumbnail COUNT times, one after another. Prints the seconds, and writes the last one as a PNG.

import FerryImages
import FoundationEssentials
import Glibc

@main
enum ImageBench {
    static func main() async throws {
        let arguments: [String] = CommandLine.arguments
        guard arguments.count == 5, let side = Int(arguments[2]), let count = Int(arguments[3]) else {
            print("Usage: FerryImageBench FILE SIDE COUNT OUTPUT")
            exit(2)
        }
        do {
            print(try await measure(URL(filePath: arguments[1]), side, count, output: URL(filePath: arguments[4])))
        } catch {
            print(error)
            exit(1)
        }
    }

    private static func measure(_ input: URL, _ side: Int, _ count: Int, output: URL) async throws -> Double {
        let file = try Data(contentsOf: input)
        let box = FerryImage.Size(width: side, height: side)
        var thumbnail = try await FerryImage(decoding: file, fitting: box)
        let time: Duration = try await ContinuousClock().measure {
            for _ in 0..<count { thumbnail = try await FerryImage(decoding: file, fitting: box) }
        }
        try await thumbnail.pngData().write(to: output)
        return time / .seconds(1)
    }
}
