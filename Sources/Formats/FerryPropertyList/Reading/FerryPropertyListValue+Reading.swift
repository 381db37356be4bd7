import FerryJSON

extension FerryPropertyListValue {
    /// The default limit on the size of the input: 256 MiB.
    public static var defaultMaximumBytes: Int { 256 << 20 }

    /// Parses an XML, binary or OpenStep list, and detects the format.
    ///
    /// The text encoding comes from the byte order mark, then `charset` (as in an HTTP `Content-Type`), then the XML
    /// declaration, and otherwise is UTF-8. If a key is repeated, the last value wins. CRLF and CR are read as LF, and
    /// an unpaired surrogate becomes U+FFFD.
    ///
    /// XML may have the flaws that Apple's tools accept: control characters (raw or as references), `--` in a comment,
    /// `]]>` in text, trailing zero bytes, and a blank line before the declaration. Its integers may be hexadecimal.
    /// OpenStep may have GNUstep's `<*I1>`, `<*R1.5>`, `<*BY>`, `<*D…>` and `<[base64]>`.
    public init(parsing data: some FerryByteChunk, charset: String? = nil) throws {
        try self.init(parsing: data, charset: charset, replacingInvalidBytes: false)
    }

    /// Reads a list, and with `replacingInvalidBytes` turns text that is not valid in its encoding into U+FFFD.
    public init(parsing data: some FerryByteChunk, charset: String? = nil, replacingInvalidBytes: Bool) throws {
        do {
            self = try data.readingBytes { bytes in
                if BinaryReader.recognises(bytes) { return try BinaryReader.read(bytes) }
                let label: String? = XMLListReader.encoding(of: bytes, charset: charset)
                var cursor = try TextCursor(
                    bytes, decoder: TextDecoder(label: label, replacesInvalidBytes: replacingInvalidBytes))
                if XMLListReader.recognises(cursor.bytes) { return try XMLListReader.read(cursor) }
                return try OpenStepReader.read(&cursor)
            }
        } catch let error as TextError {
            throw FerryPropertyListError(.invalidEncoding, error.message(about: "The text"))
        }
    }

    /// Buffers a whole byte stream and then parses it, because a binary list's index is at its end.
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
