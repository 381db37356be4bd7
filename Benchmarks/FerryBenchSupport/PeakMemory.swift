import FoundationEssentials

/// The most memory that the process has had resident. Unlike `getrusage`, it does not start at the size of its parent.
public func peakKibibytes() -> Int? {
    let status: String? = try? String(contentsOfFile: "/proc/self/status", encoding: .utf8)
    return status?.split(separator: "\n").first { $0.hasPrefix("VmHWM:") }.flatMap { Int($0.filter(\.isNumber)) }
}
