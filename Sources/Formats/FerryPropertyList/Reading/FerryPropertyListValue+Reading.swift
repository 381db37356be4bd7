import FerryJSON

extension FerryPropertyListValue {
    /// The most bytes that are read unless the caller says otherwise: 256 MiB.
    public static var defaultMaximumBytes: Int { 256 << 20 }

    /// Reads an XML, binary or OpenStep list, whichever it is.
    ///
    /// Text may be UTF-8, UTF-16 or UTF-32. Any other encoding is named by `charset`, as in an HTTP `Content-Type`,
    /// or else by the XML declaration. Of a repeated key, the last value counts.
    public init(parsing data: some FerryByteChunk, charset: String? = nil) throws {
        self = try data.readingBytes { bytes in
            if BinaryReader.recognises(bytes) { return try BinaryReader.read(bytes) }
            let label: String? = charset ?? XMLListReader.declaredEncoding(in: bytes)
            var cursor: TextCursor = try TextCursor(bytes, charset: label)
            if XMLListReader.recognises(cursor.bytes) { return try XMLListReader.read(cursor) }
            return try OpenStepReader.read(&cursor)
        }
    }

    /// Gathers a byte stream and reads it. A binary list keeps its index at the end, so it cannot be read sooner.
    @inlinable
    public init<Source: AsyncSequence>(
        reading source: Source, charset: String? = nil, maximumBytes: Int = defaultMaximumBytes
    )
        async throws where Source.Element: FerryByteChunk
    {
        try self.init(parsing: await Self.gather(ChunkPuller(source), upTo: maximumBytes), charset: charset)
    }

    @usableFromInline
    static func gather(_ input: ChunkPuller, upTo limit: Int) async throws -> [UInt8] {
        var bytes: [UInt8] = []
        while try await input.append(to: &bytes, pausingAfter: .none) {
            guard bytes.count <= limit else {
                throw FerryPropertyListError(.limitExceeded, "The input exceeds the limit of \(limit) bytes")
            }
        }
        return bytes
    }
}
