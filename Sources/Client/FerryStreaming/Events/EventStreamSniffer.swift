import FerryPlatform

/// Detects from the start of a body whether it is an event stream, and keeps that start if it is not.
package struct EventStreamSniffer: Sendable {
    /// The same limit that errors apply to the body of any rejected response.
    private static let limit: Int = 64 << 10
    private static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
    private static let lineStarts: [[UInt8]] = ["data:", "event:", "id:", "retry:", ":"].map { Array($0.utf8) }

    package private(set) var start = Data()
    /// Whether the first line that is not blank is a known field or a comment. Nil until enough of it has come.
    package private(set) var isEventStream: Bool?

    package init() {}

    var isFull: Bool { start.count == Self.limit }

    package mutating func add(_ chunk: Data) {
        guard isEventStream != true, !isFull else { return }
        start.append(chunk.prefix(Self.limit - start.count))
        guard isEventStream == nil, !Self.byteOrderMark.starts(with: start) else { return }
        let line: Data = start.dropFirst(start.starts(with: Self.byteOrderMark) ? Self.byteOrderMark.count : 0)
            .drop { $0 == 0x0A || $0 == 0x0D }
        if line.isEmpty {
            // Servers send blank lines as keep-alives, so collapse them into one.
            start = Data([0x0A])
        } else if Self.lineStarts.contains(where: { line.starts(with: $0) }) {
            isEventStream = true
        } else if !Self.lineStarts.contains(where: { $0.starts(with: line) }) {
            isEventStream = false
        }
    }
}
