import FerryPlatform

/// Writes numbers, runs of bytes and frames to a byte stream.
///
/// ```swift
/// var writer = FerryByteWriter { try await socket.write($0) }
/// try await writer.write(UInt16(7))
/// try await writer.writeFrame(payload)
/// try await writer.flush()
/// ```
///
/// Small writes are gathered into chunks of about 32 KiB, so call ``flush()`` at the end and before waiting for an
/// answer. A write waits for the sink, which provides backpressure.
public struct FerryByteWriter {
    /// The default byte order for writes.
    public var byteOrder: FerryByteOrder

    @usableFromInline var buffer: [UInt8] = []
    @usableFromInline var output: ChunkSink

    /// Makes a writer that hands each chunk to `sink`. Once the sink has thrown, every flush throws that error.
    ///
    /// Nothing more is sent after an error, because the stream would have a gap.
    public init(byteOrder: FerryByteOrder = .bigEndian, sink: @escaping (Data) async throws -> Void) {
        self.byteOrder = byteOrder
        self.output = ChunkSink(sink)
    }

    /// Writes an integer in the width of its type.
    @inlinable
    public mutating func write(_ number: some FixedWidthInteger, byteOrder: FerryByteOrder? = nil) async throws {
        (byteOrder ?? self.byteOrder).append(number, to: &buffer)
        if buffer.count >= ChunkSink.chunkSize { try await flush() }
    }

    /// Writes an IEEE 754 number of four bytes.
    public mutating func write(_ number: Float, byteOrder: FerryByteOrder? = nil) async throws {
        try await write(number.bitPattern, byteOrder: byteOrder)
    }

    /// Writes an IEEE 754 number of eight bytes.
    public mutating func write(_ number: Double, byteOrder: FerryByteOrder? = nil) async throws {
        try await write(number.bitPattern, byteOrder: byteOrder)
    }

    /// Writes bytes as they are.
    public mutating func write(contentsOf bytes: some FerryByteChunk) async throws {
        bytes.withChunkBytes { buffer.append(contentsOf: $0) }
        if buffer.count >= ChunkSink.chunkSize { try await flush() }
    }

    /// Writes a frame. If the payload is too long, it throws and writes nothing.
    public mutating func writeFrame(_ payload: some FerryByteChunk, _ framing: FerryFraming = FerryFraming())
        async throws
    {
        buffer += try framing.prefix(forLength: payload.withChunkBytes { $0.count })
        try await write(contentsOf: payload)
    }

    /// Sends all buffered output to the sink.
    public mutating func flush() async throws { try await output.drain(&buffer) }
}
