import FoundationEssentials

/// A room's latest messages, laid out so that answering a poll takes a single memory copy.
struct MessageTail: Sendable {
    /// At least this many bytes are kept, and at most twice as many.
    private static let size: Int = 64 << 10

    /// The id that the next message will have.
    private(set) var end: Int
    /// The JSON of each message, preceded by a comma.
    private var bytes: [UInt8] = []
    private var starts: [Int] = []
    private var times: [WallTime] = []

    init(startingAt id: Int) { end = id }

    mutating func append(_ message: EncodedMessage) {
        if bytes.count + message.json.utf8.count > 2 * Self.size {
            let dropped: Int = starts.lastIndex { bytes.count - $0 >= Self.size } ?? 0
            let offset: Int = starts.isEmpty ? 0 : starts[dropped]
            bytes.removeFirst(offset)
            starts = starts[dropped...].map { $0 - offset }
            times.removeFirst(dropped)
        }
        starts.append(bytes.count)
        times.append(message.time)
        bytes.append(UInt8(ascii: ","))
        bytes.append(contentsOf: message.json.utf8)
        end += 1
    }

    /// Replaces the message that has the same id, if the tail holds it.
    mutating func replace(_ message: EncodedMessage) {
        guard let index = index(of: message.id) else { return }
        let old: Range<Int> = starts[index] + 1..<(index + 1 < starts.count ? starts[index + 1] : bytes.count)
        bytes.replaceSubrange(old, with: message.json.utf8)
        for later in starts.indices.dropFirst(index + 1) { starts[later] += message.json.utf8.count - old.count }
    }

    /// When a message was posted, or nil unless it is here.
    func time(of id: Int) -> WallTime? { index(of: id).map { times[$0] } }

    /// These messages as a JSON array, or nil unless all are here.
    func array(of ids: Range<Int>) -> Data? {
        guard !ids.isEmpty else { return Data("[]".utf8) }
        let first: Int = end - starts.count
        guard ids.lowerBound >= first, ids.upperBound <= end else { return nil }
        let start: Int = starts[ids.lowerBound - first]
        let count: Int = (ids.upperBound == end ? bytes.count : starts[ids.upperBound - first]) - start
        var array = Data(count: count + 1)
        array.withUnsafeMutableBytes { (target: UnsafeMutableRawBufferPointer) in
            bytes.withUnsafeBytes { target.copyMemory(from: .init(rebasing: $0[start..<start + count])) }
            target[0] = UInt8(ascii: "[")
            target[count] = UInt8(ascii: "]")
        }
        return array
    }

    private func index(of id: Int) -> Int? { (end - starts.count..<end).contains(id) ? id - (end - starts.count) : nil }
}
