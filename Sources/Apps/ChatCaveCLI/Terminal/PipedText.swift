import Ferry
import FerryCommandLine
import FoundationEssentials

/// Reads all of standard input. Drops a byte order mark and trailing line breaks, and converts the others to LF.
func pipedText() async throws -> String {
    let data: Data
    do {
        data = try await FerryBody.standardInput.collect(upTo: 1 << 20)
    } catch FerryError.Code.bodyTooLarge {
        throw Failure.usage("Standard input has more than 1 MiB")
    }
    let text: String
    do {
        text = try data.withUnsafeBytes { try TextDecoder(label: nil).text(of: $0) }
    } catch let error as TextError {
        throw Failure.usage(error.message(about: "Standard input"), advice: "Send UTF-8")
    }
    guard !text.utf8.contains(0) else {
        throw Failure.usage("Standard input is binary, or UTF-16 without a byte order mark", advice: "Send UTF-8")
    }
    var lines: [Substring] = text.split(omittingEmptySubsequences: false) { ["\n", "\r\n", "\r"].contains($0) }
    while lines.last?.isEmpty == true { lines.removeLast() }
    return lines.joined(separator: "\n")
}
