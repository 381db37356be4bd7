import FerryCore
import FerryPlatform

/// Cuts chunks into lines, with the same result wherever the chunks were cut.
package struct LineSplitter {
    private let maximumLength: Int
    private let repairsText: Bool
    private var chunk: Data = Data()
    private var offset: Int = 0
    /// The start of a line that began in an earlier chunk.
    private var partial: [UInt8] = []
    private var followsCarriageReturn: Bool = false
    private var lineNumber: Int = 1

    package init(maximumLength: Int, repairsText: Bool) {
        self.maximumLength = max(0, maximumLength)
        self.repairsText = repairsText
    }

    /// Takes the next chunk, once `nextLine()` has given nil.
    package mutating func feed(_ chunk: Data) { (self.chunk, offset) = (chunk, 0) }

    /// The next whole line; nil if that needs another chunk.
    package mutating func nextLine() throws -> String? {
        guard offset < chunk.count else { return nil }
        let chunk: Data = chunk
        return try chunk.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            if followsCarriageReturn, bytes[offset] == 0x0A { offset += 1 }
            let rest: UnsafeRawBufferPointer = bytes.skipping(offset)
            let end: Int? = Self.firstTerminator(in: rest)
            let piece: UnsafeRawBufferPointer = rest.head(end ?? rest.count)
            let roomForMark: Int = lineNumber == 1 ? 3 : 0
            guard partial.count + piece.count - roomForMark <= maximumLength else { throw tooLong }
            followsCarriageReturn = end.map { rest[$0] == 0x0D } ?? false
            offset += end.map { $0 + 1 } ?? rest.count
            if end != nil, partial.isEmpty { return try finishLine(piece) }
            partial.append(contentsOf: piece.bindMemory(to: UInt8.self))
            return end == nil ? nil : try finishPartialLine()
        }
    }

    /// What is left when the body has ended well.
    mutating func lastLine() throws -> String? {
        guard !partial.isEmpty else { return nil }
        let line: String = try finishPartialLine()
        return line.isEmpty ? nil : line
    }

    private var tooLong: FerryError {
        FerryError(.bodyTooLarge, "Line \(lineNumber) of the body exceeds the limit of \(maximumLength) bytes")
    }

    private mutating func finishPartialLine() throws -> String {
        let line: [UInt8] = partial
        partial = []
        return try line.withUnsafeBytes { try finishLine($0) }
    }

    private mutating func finishLine(_ line: UnsafeRawBufferPointer) throws -> String {
        let mark: ByteOrderMark? = lineNumber == 1 ? ByteOrderMark(startOf: line) : nil
        let bytes: UnsafeBufferPointer<UInt8> = line.skipping(mark == .utf8 ? 3 : 0).bindMemory(to: UInt8.self)
        guard bytes.count <= maximumLength else { throw tooLong }
        guard let text = repairsText ? String(decoding: bytes, as: UTF8.self) : String(validating: bytes, as: UTF8.self)
        else {
            let hint: String = mark.flatMap { $0 == .utf8 ? nil : "; it starts as \($0.rawValue) does" } ?? ""
            throw FerryError(.decodingFailed, "Line \(lineNumber) of the body is not valid UTF-8\(hint)")
        }
        lineNumber += 1
        return text
    }

    /// Looks through a window at a time, or the search for a terminator that the text never uses would be quadratic.
    private static func firstTerminator(in bytes: UnsafeRawBufferPointer) -> Int? {
        guard let base = bytes.baseAddress else { return nil }
        for start in stride(from: 0, to: bytes.count, by: 512) {
            let window: UnsafeRawPointer = base + start
            let count: Int = min(512, bytes.count - start)
            let feed: Int? = memchr(window, 0x0A, count).map { UnsafeRawPointer($0) - window }
            let first: Int? = memchr(window, 0x0D, feed ?? count).map { UnsafeRawPointer($0) - window } ?? feed
            if let first { return start + first }
        }
        return nil
    }
}
