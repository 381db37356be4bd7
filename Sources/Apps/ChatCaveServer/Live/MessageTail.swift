import FerryJSON
import FoundationEssentials

/// A message as JSON, made once however many read it.
struct EncodedMessage: Sendable {
    let id: Int
    let kind: MessageRecord.Kind
    let author: Int
    let json: String

    init(_ message: MessageRecord) {
        (id, kind, author, json) = (message.id, message.kind, message.author.id, message.json.description)
    }

    /// As a server-sent event. JSON holds no line break, so one `data` line does.
    var event: String { "id: \(id)\ndata: \(json)\n\n" }
}

/// A room's latest messages, laid out so that the answer to a poll is one copy.
struct MessageTail {
    /// At least this many bytes are kept, and at most twice as many.
    private static let size: Int = 64 << 10

    /// The id that the next message will have.
    private(set) var end: Int
    /// Each message, after a comma.
    private var bytes: [UInt8] = []
    private var starts: [Int] = []

    init(startingAt id: Int) { end = id }

    mutating func append(_ message: EncodedMessage) {
        if bytes.count + message.json.utf8.count > 2 * Self.size {
            let dropped: Int = starts.lastIndex { bytes.count - $0 >= Self.size } ?? 0
            let offset: Int = starts.isEmpty ? 0 : starts[dropped]
            bytes.removeFirst(offset)
            starts = starts[dropped...].map { $0 - offset }
        }
        starts.append(bytes.count)
        bytes.append(UInt8(ascii: ","))
        bytes.append(contentsOf: message.json.utf8)
        end += 1
    }

    /// These messages as a JSON array, or nil unless all are here.
    func array(of ids: Range<Int>) -> Data? {
        guard !ids.isEmpty else { return Data("[]".utf8) }
        let first: Int = end - starts.count
        guard ids.lowerBound >= first, ids.upperBound <= end else { return nil }
        let start: Int = starts[ids.lowerBound - first]
        let count: Int = (ids.upperBound == end ? bytes.count : starts[ids.upperBound - first]) - start
        var array: Data = Data(count: count + 1)
        array.withUnsafeMutableBytes { (target: UnsafeMutableRawBufferPointer) in
            bytes.withUnsafeBytes { target.copyMemory(from: .init(rebasing: $0[start..<start + count])) }
            (target[0], target[count]) = (UInt8(ascii: "["), UInt8(ascii: "]"))
        }
        return array
    }
}
