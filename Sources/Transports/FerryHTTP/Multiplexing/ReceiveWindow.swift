/// Sizes a stream's flow control window. It grows only while the reader keeps waiting for data, so a high-latency link
/// is saturated but a slow reader uses little memory.
package struct ReceiveWindow {
    package static let initialSize: Int = 256 << 10
    package static let maximumSize: Int = 8 << 20
    /// What the windows of one connection's streams may grow by, together.
    package static let connectionAllowance: Int = 16 << 20

    /// What the windows of one connection's downloads to files may start with, together.
    package static let fileAllowance: Int = 32 << 20

    package private(set) var size: Int = Self.initialSize
    /// What it has taken from the allowance for files.
    package private(set) var fileShare: Int = 0
    private var readSinceGrowth: Int = 0
    private var hasRunDry: Bool = false

    package init() {}

    package var growth: Int { size - Self.initialSize - fileShare }

    /// A file has no slow reader, so its window need not spend round trips on growing.
    package mutating func openForFile(allowance: inout Int) {
        fileShare = allowance / 4 * 3
        allowance -= fileShare
        size += fileShare
    }

    /// Opens the window as far as it could grow. Returns by how much.
    package mutating func openFully(allowance: inout Int) -> Int {
        let step: Int = min(Self.maximumSize - size, allowance)
        size += step
        allowance -= step
        return step
    }

    /// The reader found no data. Before the first bytes arrive, that does not mean that the window is too small.
    package mutating func readerRanDry() { hasRunDry = readSinceGrowth > 0 }

    /// Returns whether the window grew, taking that from `allowance`.
    package mutating func didRead(_ count: Int, allowance: inout Int) -> Bool {
        readSinceGrowth += count
        guard readSinceGrowth >= size else { return false }
        let step: Int = hasRunDry ? max(0, min(3 * size, Self.maximumSize - size, allowance)) : 0
        readSinceGrowth = count
        hasRunDry = false
        size += step
        allowance -= step
        return step > 0
    }
}
