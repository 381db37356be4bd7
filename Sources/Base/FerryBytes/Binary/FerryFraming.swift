import FerryPlatform

/// Length-prefixed framing: each frame is an unsigned length, followed by that many bytes.
///
/// ```swift
/// let framing = FerryFraming(prefixWidth: 2)
/// for try await message in framing.frames(from: socket) { handle(message) }
/// try await socket.write(framing.frame(reply))
/// ```
///
/// By default the length does not count itself. While a frame is read, memory grows with the bytes received, not with
/// the declared length.
public struct FerryFraming: Hashable, Sendable {
    /// The number of bytes in the length, from 1 to 8.
    public var prefixWidth: Int

    /// The order of the length's bytes.
    public var byteOrder: FerryByteOrder

    /// Whether the length counts its own bytes too, as PostgreSQL's does.
    public var lengthIncludesPrefix: Bool

    /// The maximum payload size. A larger frame is rejected as soon as its prefix is read.
    public var maximumPayloadBytes: Int

    /// Makes a framing, by default with a four-byte big-endian prefix and payloads of up to 64 MiB.
    public init(
        prefixWidth: Int = 4, byteOrder: FerryByteOrder = .bigEndian, lengthIncludesPrefix: Bool = false,
        maximumPayloadBytes: Int = 64 << 20
    ) {
        self.prefixWidth = prefixWidth
        self.byteOrder = byteOrder
        self.lengthIncludesPrefix = lengthIncludesPrefix
        self.maximumPayloadBytes = maximumPayloadBytes
    }

    /// The payload with its prefix before it.
    public func frame(_ payload: some FerryByteChunk) throws -> Data {
        var frame = Data(try prefix(forLength: payload.withChunkBytes { $0.count }))
        payload.withChunkBytes { frame.append(contentsOf: $0) }
        return frame
    }

    /// The payloads of a stream of frames, each as soon as its last byte has come.
    public func frames<Source>(from source: Source) -> Frames<Source> { Frames(source: source, framing: self) }

    private var overhead: UInt64 { lengthIncludesPrefix ? UInt64(prefixWidth) : 0 }

    func checkWidth() throws {
        guard !(1...8).contains(prefixWidth) else { return }
        throw FerryByteError(
            code: .invalidLength, message: "A frame's prefix must be 1 to 8 bytes, not \(prefixWidth)", offset: nil)
    }

    func prefix(forLength length: Int) throws -> [UInt8] {
        try checkWidth()
        let limit: Int = min(maximumPayloadBytes, Int(clamping: UInt64.max >> (64 - 8 * prefixWidth) - overhead))
        guard length <= limit else { throw Self.tooLong(UInt64(length), limit: limit, at: nil) }
        var prefix: [UInt8] = []
        byteOrder.append(UInt64(length) + overhead, width: prefixWidth, to: &prefix)
        return prefix
    }

    func length(fromPrefix prefix: ArraySlice<UInt8>, at offset: Int64) throws -> Int {
        let stated: UInt64 = byteOrder.number(from: prefix)
        guard stated >= overhead else {
            let message: String =
                "A frame's length of \(stated) is too small to include its prefix of \(prefixWidth) bytes"
            throw FerryByteError(code: .invalidLength, message: message, offset: offset)
        }
        guard let length = Int(exactly: stated - overhead), length <= min(maximumPayloadBytes, .max - prefixWidth)
        else {
            throw Self.tooLong(stated - overhead, limit: maximumPayloadBytes, at: offset)
        }
        return length
    }

    private static func tooLong(_ length: UInt64, limit: Int, at offset: Int64?) -> FerryByteError {
        FerryByteError(
            code: .frameTooLong, message: "A frame of \(length) bytes exceeds the limit of \(limit)", offset: offset)
    }
}

extension FerryFraming {
    /// The payloads of a stream of frames. A stream that ends inside a frame throws `truncated`.
    public struct Frames<Source: AsyncSequence>: AsyncSequence where Source.Element: FerryByteChunk {
        @usableFromInline let source: Source
        @usableFromInline let framing: FerryFraming

        /// Starts reading.
        @inlinable
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(FerryByteReader(source), framing) }

        /// Gives the payloads.
        public struct AsyncIterator: AsyncIteratorProtocol {
            private var reader: FerryByteReader
            private let framing: FerryFraming

            @usableFromInline
            init(_ reader: FerryByteReader, _ framing: FerryFraming) {
                self.reader = reader
                self.framing = framing
            }

            /// The next payload, or nil at the end.
            public mutating func next() async throws -> Data? { try await reader.readFrame(framing) }

            /// The next payload, or nil at the end.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Data? { try await next() }
        }
    }
}

extension FerryFraming.Frames: Sendable where Source: Sendable {}
