import Ferry
import FoundationEssentials

/// This process's file mode creation mask. It blocks.
///
/// The system call can read it only by changing it, which would affect other threads.
func currentUmask() -> UInt32? {
    guard let status = try? OpenFile(reading: "/proc/self/status").read(upTo: 4096) else { return nil }
    let line: Substring? = String(decoding: status, as: UTF8.self).split(separator: "\n").first {
        $0.hasPrefix("Umask:")
    }
    return line?.split(whereSeparator: \.isWhitespace).last.flatMap { UInt32($0, radix: 8) }
}
