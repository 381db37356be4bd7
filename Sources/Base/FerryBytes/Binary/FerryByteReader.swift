import FerryPlatform

/// Reads numbers, runs of bytes and frames from a byte stream, regardless of chunk boundaries.
///
/// ```swift
/// var reader = FerryByteReader(response.body, byteOrder: .littleEndian)
/// let count = try await reader.read(UInt32.self)
/// let name = try await reader.read(count: 16)
/// ```
///
/// A read waits for no byte beyond those that it needs, and throws `truncated` if the stream ends first. Like an
/// iterator, a reader is for one task, and only one copy of it may be used.
public struct FerryByteReader {
    /// The default byte order for reads.
    public var byteOrder: FerryByteOrder

    /// How many bytes have been read.
    public private(set) var offset: Int64 = 0

    private let input: ChunkPuller
    private var buffer: [UInt8] = []
    private var start: Int = 0

    /// Reads from a sequence of bytes or of chunks.
    @inlinable
    public init<Source: AsyncSequence>(_ source: Source, byteOrder: FerryByteOrder = .bigEndian)
    where Source.Element: FerryByteChunk {
        self.init(input: ChunkPuller(source), byteOrder: byteOrder)
    }

    @usableFromInline
    init(input: ChunkPuller, byteOrder: FerryByteOrder) {
        self.input = input
        self.byteOrder = byteOrder
    }

    /// Whether the stream has ended. It waits for the next byte to find out.
    public mutating func isAtEnd() async throws -> Bool { try await !fill(to: 1) }

    /// Reads an integer of the type's width.
    @inlinable
    public mutating func read<Number: FixedWidthInteger>(
        _ type: Number.Type = Number.self, byteOrder: FerryByteOrder? = nil
    ) async throws -> Number {
        (byteOrder ?? self.byteOrder).number(from: try await take(Number.bitWidth / 8))
    }

    /// Reads an IEEE 754 number of four bytes.
    public mutating func read(_ type: Float.Type, byteOrder: FerryByteOrder? = nil) async throws -> Float {
        Float(bitPattern: try await read(UInt32.self, byteOrder: byteOrder))
    }

    /// Reads an IEEE 754 number of eight bytes.
    public mutating func read(_ type: Double.Type, byteOrder: FerryByteOrder? = nil) async throws -> Double {
        Double(bitPattern: try await read(UInt64.self, byteOrder: byteOrder))
    }

    /// Reads exactly `count` bytes. Memory grows with the bytes received, not with `count`.
    public mutating func read(count: Int) async throws -> Data {
        try check(count)
        return Data(try await take(count))
    }

    /// Skips `count` bytes without buffering them.
    public mutating func skip(count: Int) async throws {
        try check(count)
        let origin: Int64 = offset
        var left: Int = count
        while left > 0 {
            guard try await fill(to: min(left, 1 << 10)) else {
                throw truncated(needing: count, having: count - left + available, at: origin)
            }
            left -= advance(by: min(left, available)).count
        }
    }

    /// Reads a frame and gives its payload, or nil if the stream ends before the frame begins.
    public mutating func readFrame(_ framing: FerryFraming = FerryFraming()) async throws -> Data? {
        try framing.checkWidth()
        if try await isAtEnd() { return nil }
        let width: Int = framing.prefixWidth
        try await require(width)
        let length: Int = try framing.length(fromPrefix: buffer[start..<start + width], at: offset)
        return Data(try await take(width + length).dropFirst(width))
    }

    private var available: Int { buffer.count - start }

    @usableFromInline
    mutating func take(_ count: Int) async throws -> ArraySlice<UInt8> {
        if available < count { try await require(count) }
        return advance(by: count)
    }

    private mutating func advance(by count: Int) -> ArraySlice<UInt8> {
        start += count
        offset += Int64(count)
        return buffer[start - count..<start]
    }

    private mutating func require(_ count: Int) async throws {
        guard try await fill(to: count) else { throw truncated(needing: count, having: available, at: offset) }
    }

    private mutating func fill(to count: Int) async throws -> Bool {
        while available < count {
            buffer.removeFirst(start)
            start = 0
            guard try await input.append(to: &buffer, needing: count - available) else { return false }
        }
        return true
    }

    private func check(_ count: Int) throws {
        guard count < 0 else { return }
        throw FerryByteError(code: .invalidLength, message: "Cannot read \(count) bytes", offset: offset)
    }

    private func truncated(needing count: Int, having found: Int, at offset: Int64) -> FerryByteError {
        FerryByteError(code: .truncated, message: "The stream ends after \(found) of \(count) bytes", offset: offset)
    }
}
